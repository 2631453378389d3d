from .dependence import (
    conditional_entropy as conditional_entropy,
    joint_entropy as joint_entropy,
    mutual_information as mutual_information,
)
from .divergences import cross_entropy as cross_entropy, js as js, kl as kl
from .entropies import entropy as entropy, self_information as self_information, text_entropy as text_entropy
from .results import Information as Information, TextEntropy as TextEntropy
