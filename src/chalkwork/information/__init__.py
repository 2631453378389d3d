"""Entropy and its relatives, from probabilities, counts, observations, text or distributions."""

from chalkwork.information.dependence import conditional_entropy, joint_entropy, mutual_information
from chalkwork.information.divergences import cross_entropy, js, kl
from chalkwork.information.entropies import entropy, self_information, text_entropy
from chalkwork.information.results import Information, TextEntropy

__all__ = [
    "Information",
    "TextEntropy",
    "conditional_entropy",
    "cross_entropy",
    "entropy",
    "joint_entropy",
    "js",
    "kl",
    "mutual_information",
    "self_information",
    "text_entropy",
]
