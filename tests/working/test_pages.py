"""Pages and documents: users' text stays text, and nothing is fetched."""

import os
import re
import shutil
import subprocess
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from oracles import FAMILIES, sticky_hmm, weather

import chalkwork as cw
from chalkwork.distributions import Categorical
from chalkwork.language import _
from chalkwork.working.steps import Step

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
HOSTILE = ["<script>alert(1)</script>", r"}\input{x} $a$ 5% #_^~&", "[a](b) *c* `d` | e\x1b[31m\nf"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def hostile():
    """A report in which columns, states and symbols all have names that try to act."""
    emissions = [Categorical(row, HOSTILE) for row in ([0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.3, 0.4, 0.3])]
    source = cw.HMM.from_parameters(["1/3"] * 3, [["1/3"] * 3] * 3, emissions, HOSTILE)
    X, states = source.sample(40, rng=0)
    frame = pd.DataFrame(X, columns=[HOSTILE[0] + HOSTILE[1]])
    return cw.HMM(family="categorical").fit(frame, states=states).report(frame)


def test_text_stays_text_on_a_page(hostile):
    page = Page(hostile.html())
    assert "script" not in page.tags and {"math", "svg", "table"} <= page.tags
    assert HOSTILE[0] in page.text and HOSTILE[1] in page.text and "TEXT0END" not in page.text


def test_text_stays_text_in_a_terminal(hostile):
    assert "\x1b" not in str(hostile) and r"e\x1b[31m\nf" in str(hostile)


def test_text_stays_text_in_markdown(hostile):
    page = Page(MarkdownIt("commonmark", {"html": True}).enable("table").render(hostile.markdown()))
    assert not {"script", "a", "code"} & page.tags and "table" in page.tags
    assert HOSTILE[0] in page.text and HOSTILE[1] in page.text


def test_text_stays_text_in_latex(hostile):
    latex = hostile.latex()
    assert r"\input" not in latex and not re.search(r"(?<!\\)[$%#~]", latex)


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX")
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_latex_compiles(hostile, tmp_path, lang):
    if lang == "zh" and subprocess.run(["kpsewhich", "ctexart.cls"], capture_output=True).returncode:
        pytest.skip("needs ctex")
    X = sticky_hmm("gaussian").sample(50, rng=0).X
    for working in [cw.Mixture(random_state=0).fit(X).explain(X, lang=lang)] + [hostile] * (lang == "en"):
        working.save(tmp_path / "w.tex")
        result = subprocess.run(
            ["xelatex", "-halt-on-error", "w.tex"], cwd=tmp_path, capture_output=True, input=b""
        )
        assert result.returncode == 0, result.stdout[-1500:]


def test_latex_spells_out_the_signs_in_a_sentence():
    latex = cw.Working(_("mean"), [Step(_("cluster {name}", name="σ² ≤ x₁"))]).latex()
    assert r"\ensuremath{\sigma }\textsuperscript{2} \ensuremath{\le } x\textsubscript{1}" in latex


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("columns", [1, 2])
def test_every_picture_draws_with_and_without_data(family, columns):
    hmm = sticky_hmm(family, columns)
    X = hmm.sample(60, rng=0).X
    models = [
        hmm,
        cw.Mixture(2, family, random_state=0).fit(X),
        *[cw.KMeans(2, random_state=0)] * (family == "gaussian"),
    ]
    figures = [
        model.plot(rows) for model in [*models[:2], *(m.fit(X) for m in models[2:])] for rows in (None, X)
    ]
    for figure in [*figures, hmm.forecast(X, 5).plot()]:
        assert figure.axes[0].has_data() and "</svg>" in figure._repr_html_()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize(("lang", "heading"), [("en", "How k was chosen"), ("zh", "如何选定 k")])
def test_the_report_opens_in_a_browser_and_fetches_nothing(tmp_path, lang, heading):
    nile = cw.examples.load("nile")
    html = cw.HMM(random_state=0).fit(nile[["volume"]]).report(nile, lang, time=nile.year).html()
    assert all(link.startswith(("#", "data:")) for link in Page(html).links)
    assert not re.search(r"url\((?!#|data:)|@import|//www|https?:", html)
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_arguments):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
            "--dump-dom",
        ]
        flags += [
            "--disable-background-networking",
            "--disable-component-update",
            f"--user-data-dir={tmp_path / 'profile'}",
        ]
        flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        address = f"http://127.0.0.1:{server.server_port}/page.html"
        dom = subprocess.run(["chromium", *flags, address], capture_output=True, timeout=120).stdout.decode()
        server.shutdown()
    assert requests == ["/page.html"]
    assert heading in dom and "1899" in dom and dom.count("<figure>") == 3 and "<mfrac" in dom


def test_save_picks_the_format_from_the_name(tmp_path):
    working = weather().explain(["walk"])
    for name, opening in (
        ("a.md", "# "),
        ("a.tex", r"\documentclass"),
        ("a.txt", "Categorical"),
        ("a.html", "<!doctype"),
    ):
        working.save(tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(opening)
