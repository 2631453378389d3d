import subprocess
import sys

import pytest

from chalkwork import examples
from chalkwork.errors import InputError
from chalkwork.io.tables.columns import choose_columns


@pytest.mark.parametrize(
    ("name", "shape", "time", "features", "column", "mean"),
    [
        ("nile", (100, 2), "year", 1, "volume", 919.35),
        ("co2", (2284, 2), "date", 1, "co2", 340.142247),
        ("macrodata", (203, 14), "year", 12, "unemp", 5.884729),
        ("penguins", (344, 8), "year", 4, "body_mass_g", 4201.754386),
    ],
)
def test_example(name, shape, time, features, column, mean):
    frame = examples.load(name)
    chosen = choose_columns(frame, requested=None, kind="auto")
    assert (frame.shape, chosen.time, len(chosen.features)) == (shape, time, features)
    assert frame[column].mean() == pytest.approx(mean, abs=1e-6)
    assert examples.credit(name).endswith(("Public domain.", "CC0."))
    assert examples.describe(name).render("zh") != examples.describe(name).render("en")


def test_unknown_name_lists_the_examples():
    with pytest.raises(InputError, match="nile, co2, macrodata, penguins"):
        examples.load("../nile")


def test_import_is_light():
    script = "import sys, chalkwork.examples, chalkwork.io.tables.writing; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
