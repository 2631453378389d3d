import builtins
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import jupytext
import pytest
from nbclient import NotebookClient

import chalkwork as cw
from chalkwork.working.figures import Drawing

COURSE = Path(__file__).parent.parent / "examples"
LESSONS = sorted(COURSE.glob("*.py"))
CHINESE = re.compile("[\u4e00-\u9fff]")
NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e-?\d+)?)(?:/(\d+))?")


def unsupported(lesson, printed):
    """The decimals, percentages and long numbers of the prose that nothing printed or typed rounds to."""
    cells = jupytext.read(lesson).cells[:-1]  # The things to try have numbers of their own.
    prose, code = (" ".join(c.source for c in cells if c.cell_type == kind) for kind in ("markdown", "code"))
    known = {float(top) / float(bottom or 1) for top, bottom in NUMBER.findall(printed + code)}

    def is_known(digits, percent):
        slack = 0.5001 * 10 ** -len(digits.partition(".")[2])
        scales = (1, 100) if percent else (1,)
        return any(abs(value * scale - float(digits)) <= slack for value in known for scale in scales)

    stated = re.findall(r"(\d+\.\d+|\d+(?=%)|\b(?!19\d\d|20\d\d)\d{3,})(%?)", prose)
    return [digits + percent for digits, percent in stated if not is_known(digits, percent)]


@pytest.mark.filterwarnings("error::chalkwork.FitWarning")
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_lesson_shows_true_working_and_a_picture(lesson, tmp_path, monkeypatch):
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(builtins, "display", shown.append, raising=False)
    with patch.object(Drawing, "__init__", autospec=True, side_effect=Drawing.__init__) as drawn:
        runpy.run_path(lesson)

    workings = [part for part in shown if isinstance(part, cw.Working)]
    assert drawn.called and not list(tmp_path.iterdir())
    for lang in "en", "zh":
        told = [cw.Working(one.title, one.steps, lang, numbered=one.numbered) for one in workings]
        assert sum(working.check() for working in told) > 0
        assert all(bool(CHINESE.search(str(working))) == (lang == "zh") for working in told)
    assert unsupported(lesson, " ".join(map(str, shown))) == []


def test_the_index_lists_the_eighteen_lessons_in_order():
    index = (COURSE / "README.md").read_text(encoding="utf-8")
    assert len(LESSONS) == 18 and re.findall(r"\]\((\S+\.py)\)", index) == [one.name for one in LESSONS]


def test_plain_python_prints_the_working_in_the_language_asked_for(tmp_path):
    settings = os.environ | {"CHALKWORK_LANG": "zh", "PYTHONUTF8": "1"}
    printed = subprocess.check_output(
        [sys.executable, LESSONS[0]], cwd=tmp_path, env=settings, encoding="utf-8", timeout=120
    )
    assert "贝叶斯" in printed and "2/13" in printed


def test_a_kernel_shows_the_working_and_the_pictures_in_their_cells(tmp_path):
    notebook = jupytext.read(LESSONS[0])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output["data"].get("text/html", "") for output in outputs]
    assert sum("<math" in page for page in pages) >= 4
    assert sum(page.startswith("<svg") for page in pages) == 2
