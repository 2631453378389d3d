from .chains import diagnose as diagnose
from .conditionals import gibbs as gibbs
from .estimates import importance as importance, integrate as integrate
from .hastings import metropolis as metropolis
from .independent import inverse_cdf as inverse_cdf, rejection as rejection
from .resampling import resample as resample
