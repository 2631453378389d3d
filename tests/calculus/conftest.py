import json

import numpy as np
import pytest


@pytest.fixture
def checked():
    """Passes a result through, once its working holds and can be written."""

    def check(result):
        working = result.explain()
        working.check()
        assert working.markdown() and str(result.explain("zh")) != str(working)
        json.dumps(result.to_dict(), allow_nan=False)
        return result

    return check


@pytest.fixture
def random_formula():
    """Typed formulas that are smooth on the whole line."""
    rng = np.random.default_rng(5)
    forms = ["({} + {})", "({} - {})", "({})({})", "({})/(2 + ({})^2)", "sin({})", "cos({})", "exp(({})/4)"]
    forms += ["({})^3", "ln(1 + ({})^2)", "sqrt(3 + ({})^2)", "atan({})"]

    def draw(depth=2, letters="x"):
        if not depth:
            return f"{rng.integers(1, 4)}{rng.choice(list(letters))}"
        return str(rng.choice(forms)).format(draw(depth - 1, letters), draw(depth - 1, letters))

    return draw
