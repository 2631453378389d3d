from . import (
    calculus as calculus,
    distributions as distributions,
    examples as examples,
    information as information,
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
from .models.cluster.kmeans import KMeans as KMeans
from .models.crf.model import CRF as CRF
from .models.hmm.model import HMM as HMM
from .models.kalman.model import KalmanFilter as KalmanFilter
from .models.loading import load as load
from .models.markov.model import MarkovChain as MarkovChain
from .models.mixture.model import Mixture as Mixture
from .models.particle.filtering import particle_filter as particle_filter
from .models.spelling.model import SpellingCorrector as SpellingCorrector
from .working.steps import Working as Working

__version__: str
