from .biases import bias as bias
from .estimates import estimate as estimate
from .posteriors import posterior as posterior
from .ranking import rank_families as rank_families
