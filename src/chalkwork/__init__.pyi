from . import (
    calculus as calculus,
    distributions as distributions,
    examples as examples,
    information as information,
    kernels as kernels,
    linalg as linalg,
    optimize as optimize,
    probability as probability,
    processes as processes,
    sampling as sampling,
    stats as stats,
)
from .engine.parallel import set_threads as set_threads
from .errors import (
    CheckError as CheckError,
    FitWarning as FitWarning,
    InputError as InputError,
    LimitError as LimitError,
)
from .io.tables.reading import read_table as read_table
from .models.bayesnet.model import BayesNet as BayesNet
from .models.classify.discriminant.model import GaussianDiscriminant as GaussianDiscriminant
from .models.classify.logistic.model import LogisticRegression as LogisticRegression
from .models.classify.naive_bayes.model import NaiveBayes as NaiveBayes
from .models.classify.separability.verdict import separable as separable
from .models.classify.svm.model import SVM as SVM
from .models.cluster.dbscan.model import DBSCAN as DBSCAN
from .models.cluster.hierarchical.model import Hierarchical as Hierarchical
from .models.cluster.kmeans import KMeans as KMeans
from .models.cluster.silhouette.widths import silhouette as silhouette
from .models.crf.model import CRF as CRF
from .models.gp.model import GaussianProcess as GaussianProcess
from .models.hmm.model import HMM as HMM
from .models.kalman.model import KalmanFilter as KalmanFilter
from .models.loading import load as load
from .models.markov.model import MarkovChain as MarkovChain
from .models.mixture.model import Mixture as Mixture
from .models.particle.filtering import particle_filter as particle_filter
from .models.pca.model import PCA as PCA
from .models.regression.model import LinearRegression as LinearRegression
from .models.spelling.model import SpellingCorrector as SpellingCorrector
from .working.steps import Working as Working, show as show

__version__: str
