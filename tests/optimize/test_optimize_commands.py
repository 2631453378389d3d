import re
from pathlib import Path

import pytest

from chalkwork.optimize import compare, lagrange, minimize, root


def test_the_commands(chalkwork):
    least = chalkwork('optimize lagrange "x^2 + y^2" --subject-to "x + y = 1" --json')
    assert (least["minimum"]["point"], least["maximum"]) == ({"x": 0.5, "y": 0.5}, None)
    assert "greatest value is -1" in chalkwork(
        'optimize lagrange "-x^2" --subject-to "x>=1" --subject-to "x<=2"'
    )
    assert chalkwork('optimize minimize "(x+1)^2 + y^2" --start "-3, 4" --json')["x"] == pytest.approx(
        [-1, 0]
    )
    assert chalkwork('optimize root "x^2 = 2" --start 1 --json')["x"] == pytest.approx(2**0.5)
    assert chalkwork('optimize minimize "-x^2" --start 1 --json')["status"] == "unbounded"
    both = chalkwork(
        'optimize compare "(x-2)^2" --start "0 5" --methods golden,newton --json --report p.html'
    )
    assert list(both["results"]) == ["golden", "newton"] and "<svg" in Path("p.html").read_text()
    assert "x, y" in chalkwork('optimize minimize "x^2 + y^2" --start "1 2 3"', status=2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: compare("x^2 + 10y^2", [10, 1]),
        lambda: compare("x^3 = 2", (1, 2), goal="root"),
        lambda: minimize("x^2 - y^2", [1, 0]),
        lambda: minimize(lambda x: x @ x, range(9), "gradient"),
        lambda: root("atan x", 2),
        lambda: lagrange("xy", "x^2 + y^2 <= 1, x > 0"),
        lambda: lagrange("x^2", "x >= 1"),
        lambda: lagrange("x + y + z", "x^2 + y^2 + z^2 = 3"),
    ],
)
def test_every_format_in_chinese(make):
    result = make()
    working = result.explain("zh")
    assert not re.search("[a-z]{4}", str(working).replace("arctan", ""))
    assert "$" in working.markdown() and "\\begin" in working.latex()
    assert "<svg" in result.report("zh").html()
