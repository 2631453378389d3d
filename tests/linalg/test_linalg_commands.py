"""Every command, and its page in both languages."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import chalkwork as cw
from chalkwork import linalg as la

A = "3 -1; -1 3"
CALLS = {
    "dot": ("3 5 2", "1 4 7"),
    "cross": ("3 3 9", "1 4 12"),
    "length": ("a b",),
    "angle": ("1 0 2 1", "1 1 0 0"),
    "combination": ("2 -1", "1 1; -1 1"),
    "row_reduce": ("-1 2 3; 0 0 1; 4 5 6",),
    "solve": ("x + 2rate = 1, 2x + 4rate = 2",),
    "determinant": ("0 2 0 1; 3 1 4 1; 5 9 2 6; 5 3 5 8",),
    "inverse": ("1 2; 2 4",),
    "independent": ("1 2; 2 4",),
    "span": ("1 1 1; 1 -1 1",),
    "rank": (A,),
    "subspaces": ("1 2 3; 2 4 6",),
    "coordinates": ("4 5", "(1,1)/√2, (-1,1)/√2"),
    "change_of_basis": ("1 0; 1 1", "1 1; -1 1"),
    "linear_map": ("0 -1; 1 0",),
    "project": ("1 2", "3 1"),
    "gram_schmidt": ("1 1 0; 1 0 1; 2 1 1",),
    "qr": ("1 1; 1 0; 0 1",),
    "least_squares": ("1 0; 1 1; 1 2", "6 0 0"),
    "least_norm": ("x + y + z = 3",),
    "eig": ("0 0 1; 1 0 1; 0 1 0",),
    "diagonalize": ("2 1; 1 3",),
    "similar": (A, "4 1; 0 2"),
    "definiteness": ("1 2; 2 1",),
    "power_iteration": (A,),
    "inverse_iteration": (A,),
    "jacobi": ("2 1 0; 1 3 1; 0 1 5",),
    "qr_iteration": (A,),
    "svd": ("3 0; 4 5",),
    "pseudo_inverse": ("1 2; 2 4; 0 0",),
    "condition_number": ("1 2; 3 4",),
    "low_rank": ("3 2 2; 2 3 -2",),
}


def test_no_function_is_left_out():
    assert {*CALLS, "compress"} == set(la.__all__)


@pytest.mark.parametrize("name", CALLS)
def test_the_command_gives_the_functions_answer_and_the_working_shows_in_every_format(name, chalkwork):
    result = getattr(la, name)(*CALLS[name], *[1] * (name == "low_rank"))
    arguments = " ".join(f'"{argument}"' for argument in CALLS[name])
    assert chalkwork(f"linalg {name.replace('_', '-')} {arguments} --json") == result.to_dict()
    english, chinese = result.explain(), result.report("zh")
    assert english.check() > 0 and "displaystyle" in english.latex() and "$" in english.markdown()
    page = chinese.html()
    assert "读入" in page and "<merror" not in page and ("<svg" in page) == hasattr(result, "plot")


def test_options_reach_the_function(chalkwork):
    assert chalkwork(f'linalg inverse-iteration "{A}" --shift 7/2 --json')["value"] == pytest.approx(4)
    assert not chalkwork(f'linalg power-iteration "{A}" --start "1 0" --max-iter 2 --json')["converged"]
    assert chalkwork('linalg qr-iteration "0 1; 1 0" --shifts --json')["converged"]
    assert chalkwork('linalg span "1 1; 2 2" --target "-3 -3" --json')["weights"] == [-3, 0]
    assert "u₂ = -u₁" in chalkwork('linalg coordinates "4 5" "(1, 1), (-1, -1)"', status=2)
    assert "无解" in chalkwork('linalg solve "x + y = 1, x + y = 2" --lang zh')


@pytest.mark.parametrize("shape", [(30, 50), (50, 30, 3)])
def test_compression_is_the_truncated_svd(shape, chalkwork):
    pixels = np.random.default_rng(0).integers(60, 200, shape, dtype=np.uint8)
    Image.fromarray(pixels).save("in.png")
    facts = chalkwork("linalg compress in.png --rank 4 --output out.png --report page.html --json")
    u, s, vt = np.linalg.svd(np.atleast_3d(pixels).transpose(2, 0, 1), full_matrices=False)
    expected = (u[..., :4] * s[:, None, :4] @ vt[:, :4]).transpose(1, 2, 0).reshape(shape)
    assert abs(np.asarray(Image.open("out.png")) - expected).max() <= 0.5001
    assert facts["relative_error"] == pytest.approx(
        np.linalg.norm(pixels - expected) / np.linalg.norm(pixels)
    )
    assert facts["storage"] == pytest.approx(4 * 81 / 1500) and "<svg" in Path("page.html").read_text("utf-8")
    default = la.compress(pixels)
    assert default.errors[default.rank - 2] > 0.05 >= default.relative_error


def test_what_compress_refuses(chalkwork):
    Image.new("L", (4, 4)).save("in.png")
    assert "overwrite" in chalkwork("linalg compress in.png --output in.png", status=2)
    assert "must end in" in chalkwork("linalg compress in.png --output out.csv", status=2)
    assert "not a whole image" in chalkwork("linalg compress nile.csv", status=2)
    assert "No such file" in chalkwork("linalg compress absent.png", status=2)
    Image.new("1", (6000, 6000)).save("large.png")
    with pytest.raises(cw.LimitError):
        la.compress("large.png")
