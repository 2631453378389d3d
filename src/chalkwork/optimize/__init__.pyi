from .constrained import lagrange as lagrange
from .iterative import compare as compare, minimize as minimize, root as root
