from .critical import critical_points as critical_points
from .derivatives import derivative as derivative
from .integrals import integral as integral
from .limits import limit as limit
from .lines import differences as differences, secant as secant, tangent as tangent
from .partials import (
    directional_derivative as directional_derivative,
    gradient as gradient,
    hessian as hessian,
    jacobian as jacobian,
)
from .series import taylor as taylor
from .smoothness import continuity as continuity, differentiability as differentiability
