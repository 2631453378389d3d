from .association.agreement import kendall_w as kendall_w
from .association.matrix import correlation_matrix as correlation_matrix
from .association.pair import correlation as correlation
from .association.sets import (
    canonical_correlation as canonical_correlation,
    multiple_correlation as multiple_correlation,
    partial_correlation as partial_correlation,
)
from .linear.anova import anova as anova
from .linear.comparisons import tukey as tukey
from .linear.evidence import bayesian_regress as bayesian_regress
from .linear.regression import regress as regress
from .results import Effect as Effect
from .significance.checks import equal_variances as equal_variances, normality as normality
