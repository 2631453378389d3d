"""Times chalkwork beside its peers and compares the answers: python run.py benchmark [WORD ...]

Each WORD picks the groups whose name contains it. --quick repeats each job for a fifth as long.
With "sweep" first, it times every public call and command instead, or those that the other words pick.
The exit status is 1 if a target is missed.
"""

import os
import subprocess
import sys
from importlib import import_module

# Some machines pin OpenBLAS to an old processor, which would slow the peers.
PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
GROUPS = {
    "mixture": ("same_start", "mixtures"),
    "hmm": ("same_start", "hmms"),
    "viterbi": ("same_start", "viterbi"),
    "kmeans": ("same_start", "kmeans"),
    "small": ("same_start", "small"),
    "default": ("defaults", "rows"),
    "markov": ("markov_chains", "rows"),
    "kalman": ("kalman_filters", "rows"),
    "particle": ("particle_filters", "rows"),
    "crf": ("taggers", "rows"),
    "network": ("networks", "rows"),
    "distribution": ("densities", "rows"),
    "estimate": ("estimates", "rows"),
    "information": ("entropies", "rows"),
    "metropolis": ("samplers", "rows"),
    "linalg": ("matrices", "rows"),
    "optimize": ("minimisers", "rows"),
    "cluster": ("clusters", "rows"),
    "linear": ("linear_models", "rows"),
    "kernel": ("kernel_models", "rows"),
    "logistic": ("logistic", "rows"),
    "pca": ("logistic", "pca_rows"),
    "generative": ("generative", "rows"),
    "correlation": ("correlations", "rows"),
    "significance": ("significance", "rows"),
    "describe": ("significance", "descriptions"),
    "tables": ("tables", "rows"),
    "tables-growth": ("tables", "growth"),
    "workers": ("workers", "rows"),
    "growth": ("growth", "rows"),
    "start-up": ("start_up", "rows"),
}


def main() -> int:
    if any(pin in os.environ for pin in PINS):
        unpinned = {name: value for name, value in os.environ.items() if name not in PINS}
        return subprocess.call([sys.executable, *sys.argv], env=unpinned)

    import harness

    words = [word for word in sys.argv[1:] if word != "--quick"]
    harness.announce()
    if words[:1] == ["sweep"]:
        from sweep.measure import sweep

        return sweep(words[1:])
    if "--quick" in sys.argv:
        harness.window = 0.3
    chosen = [home for name, home in GROUPS.items() if not words or any(word in name for word in words)]
    return harness.run([getattr(import_module(module), function) for module, function in chosen])


sys.exit(main())
