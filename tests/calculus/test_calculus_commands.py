from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "field", "expected"),
    [
        ("limit '|x|/x' --at 0 --side left", "value", -1),
        ("continuity 'x if x < 1 else 3' --at 1", "kind", "jump"),
        ("differentiability '|x|' --at 0", "kind", "corner"),
        ("derivative -x^2", "expression", "-2*x"),
        ("tangent x^2 --at -1", "slope", -2),
        ("secant x^2 --from 1 --to 3", "slope", 4),
        ("differences x^2 --at 4 --step 0.5", "forward", 8.5),
        ("taylor 'sin x' --order 3", "polynomial", "-x**3/6 + x"),
        ("gradient 'x^2 y' --at '1, 2'", "value", [[4], [1]]),
        ("directional-derivative 'x y z' --at '1 2 3' --direction '0 0 5'", "value", 2),
        ("jacobian 'x y, x + y' --at '1 2'", "value", [[2, 1], [1, 1]]),
        ("hessian 'x y'", "expression", [[0, 1], [1, 0]]),
        ("critical-points x^2", "points", [{"point": {"x": 0}, "value": 0, "kind": "minimum"}]),
        ("integral 'x e^-x' --from 0 --to inf", "value", 1),
    ],
)
def test_each_command_answers_and_writes_its_page(chalkwork, command, field, expected):
    assert chalkwork(f"calculus {command} --json --lang zh --report page.html")[field] == expected
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<math" in page and ("<svg" in page) == (not command.startswith(("jacobian", "hessian")))


def test_bad_input_is_one_line(chalkwork):
    assert "variable" in chalkwork("calculus derivative 'a b'", status=2)
