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
from .significance.counts import chi2_fit as chi2_fit, chi2_test as chi2_test, fisher_test as fisher_test
from .significance.means import t_test as t_test, z_test as z_test
from .significance.proportions import proportion_test as proportion_test
from .significance.ranks import (
    kruskal_wallis as kruskal_wallis,
    mann_whitney as mann_whitney,
    wilcoxon as wilcoxon,
)
from .significance.samples import Summary as Summary
from .summaries.descriptions import describe as describe
from .summaries.gaps import missing as missing
