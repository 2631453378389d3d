from .bases import change_of_basis as change_of_basis, coordinates as coordinates
from .determinants import determinant as determinant
from .eigen import eig as eig
from .images import compress as compress
from .maps import linear_map as linear_map
from .orthogonal import gram_schmidt as gram_schmidt, qr as qr
from .powers import inverse_iteration as inverse_iteration, power_iteration as power_iteration
from .projections import (
    least_norm as least_norm,
    least_squares as least_squares,
    project as project,
    pseudo_inverse as pseudo_inverse,
)
from .rotations import jacobi as jacobi, qr_iteration as qr_iteration
from .similarity import diagonalize as diagonalize, similar as similar
from .singular import condition_number as condition_number, low_rank as low_rank, svd as svd
from .spaces import independent as independent, rank as rank, span as span, subspaces as subspaces
from .symmetric import definiteness as definiteness
from .systems import inverse as inverse, row_reduce as row_reduce, solve as solve
from .vectors import angle as angle, combination as combination, cross as cross, dot as dot, length as length
