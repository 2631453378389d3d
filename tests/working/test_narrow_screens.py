"""What a phone or a terminal shows in place of a wide formula, table or picture."""

import re
from itertools import pairwise

import numpy as np
import pytest

import chalkwork as cw
from chalkwork.language import _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol, total
from chalkwork.working.figures import drawing, inline_svg, narrow_svg
from chalkwork.working.steps import Frames, Picture, Step, Table


def narrow_form(block):
    page = cw.Working(_("The working"), [Step(_("The answer"), block)]).html()
    return page.partition('<div class="narrow">')[2].partition("</li>")[0]


def random_expression(rng, depth):
    if depth == 0:
        return total(np.round(rng.uniform(1, 9, 7), 3))
    first, second = (random_expression(rng, depth - 1) for _part in range(2))
    return [
        first / second,
        call("√", first) / second,
        Number(2.5) / first * second,
        call("√", first * second),
    ][rng.integers(4)]


@pytest.mark.parametrize("seed", range(12))
def test_a_formula_taken_apart_has_the_same_value(seed):
    expression = random_expression(np.random.default_rng(seed), 1 + seed % 3)
    value = float(expression.evaluate(None))
    shown = narrow_form(Equation(symbol("x"), expression, value))
    typed = re.sub("<[^>]*>", "", shown).translate(str.maketrans("[]⋅", "()*")).replace("√", "sqrt")
    assert eval(re.split("[=≈]", typed)[1], {"sqrt": np.sqrt}) == pytest.approx(value, rel=1e-12)


def test_a_wide_table_is_folded_with_its_rows_names_and_loses_no_cell():
    header = ["name", *(f"column{j}" for j in range(9))]
    rows = [[f"row{i}", *range(100_000 + 10 * i, 100_009 + 10 * i)] for i in range(3)]
    tables = [
        re.findall("<t[hd](?: [^>]*)?>(.*?)<", part)
        for part in narrow_form(Table(header, rows)).split("<table>")
    ]
    parts = [np.reshape(cells, (4, -1)) for cells in tables[1:]]
    assert len(parts) > 1 and all(list(part[:, 0]) == ["name", "row0", "row1", "row2"] for part in parts)
    whole = np.hstack([parts[0][:, :1], *(part[:, 1:] for part in parts)])
    assert whole.tolist() == [header, *(list(map(str, row)) for row in rows)]


def test_a_table_too_wide_for_paper_is_folded_and_long_names_may_break():
    table = Table([f"{'年收入' * 7}{j}" for j in range(9)], [range(9)])
    page = cw.Working(_("The working"), [Step(_("The answer"), table)]).html()
    wide = page.partition('<div class="wide">')[2].partition('<div class="narrow">')[0]
    assert wide.count("<table>") == 2 and wide.count('class="long"') == 10


def test_what_fits_is_written_once():
    assert (
        narrow_form(Table(["a", "b"], [[1, 2]]))
        == narrow_form(Equation(symbol("x"), Number(1) / 4, 0.25))
        == ""
    )


def test_panels_are_stacked_and_every_label_is_kept_inside_the_picture():
    with drawing("en", 3) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        left.bar([f"category {i}" for i in range(7)], range(7), label="a label that is rather long")
        right.plot([0, 1], [0, 6], label="line")
        right.set_title(figure.words("a $title$ that is longer than a phone is wide"), fontsize=16)
        figure.legend(loc="outside right upper")
    assert "$title$" in inline_svg(figure) and "$title$" in narrow_svg(figure)
    figure.draw_without_rendering()
    assert right.bbox.y1 < left.bbox.y0 and right.yaxis.get_tick_params()["labelleft"]
    drawn, whole = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert whole.contains(*drawn.p0) and whole.contains(*drawn.p1) and whole.width < 5


@pytest.mark.filterwarnings("error", "ignore:Glyph")
@pytest.mark.parametrize("panels", [1, 5])
@pytest.mark.parametrize(
    "name", ["每个家庭的年收入" * 4, "the yearly income of each household, in euros", "x" * 26 + "年收入" * 4]
)
def test_long_names_are_wrapped_and_leave_the_data_room(name, panels):
    with drawing("en", 3) as figure:
        for axes in figure.subplots(1, panels, squeeze=False)[0]:
            axes.barh([name, "b"], [1, 2], tick_label=None if panels == 1 else [name, "b"])
        figure.legend(axes.containers, [name], loc="outside right upper")
    narrow_svg(figure)
    figure.draw_without_rendering()
    shown = [label.get_text() for label in axes.get_yticklabels()]
    assert ["".join(label.split()) for label in shown] == [name.replace(" ", ""), "b"]
    drawn, whole = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert whole.contains(*drawn.p0) and whole.contains(*drawn.p1)
    assert axes.get_position().width > (0.4 if panels == 1 else 0.1)


@pytest.mark.filterwarnings("error", "ignore:Glyph")
@pytest.mark.parametrize(
    "stem", ["每个家庭在过去一年里的平均可支配收入", "the yearly income of each household in euros, "]
)
def test_long_names_fit_at_both_widths_and_stay_distinct_and_in_order(stem):
    with drawing("en", 2.5) as figure:
        names = [figure.words(stem * 2 + str(i)) for i in range(5)]
        left, right = figure.subplots(1, 2)
        for name in names:
            left.bar(name, 1, label=name)
        right.set(xlabel=names[0], ylabel=names[1], title=names[2])
        figure.legend(loc="outside upper center", ncols=5)
    for write in inline_svg, narrow_svg:
        write(figure)
        figure.draw_without_rendering()
        drawn, whole = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
        assert whole.contains(*drawn.p0) and whole.contains(*drawn.p1) and left.bbox.height > figure.dpi
        ticks, key = left.get_xticklabels(), figure.legends[0].get_texts()
        assert all(a.get_window_extent().x1 < b.get_window_extent().x0 for a, b in pairwise(ticks))
        read = sorted(
            key, key=lambda text: (-round(text.get_window_extent().y0 / 5), text.get_window_extent().x0)
        )
        assert ["".join(text.get_text()[-1] for text in texts) for texts in (ticks, read)] == ["01234"] * 2


def test_a_table_without_columns_has_nothing_to_fold():
    assert narrow_form(Table([], [])) == ""


def test_a_long_sum_fits_a_terminal_and_loses_no_term():
    terms = np.arange(1001, 1031)
    step = Step(_("The answer"), Equation(symbol("x"), total(terms), terms.sum()))
    text = cw.Working(_("The working"), [step]).text(width=50)
    assert max(map(len, text.splitlines())) <= 50 and " + ".join(map(str, terms)) in " ".join(text.split())


def test_no_picture_leans_on_another_that_may_be_hidden():
    def draw(lang):
        with drawing(lang, 2) as figure:
            figure.subplots().plot([1, 2], "o")
        return figure

    page = cw.Working(_("The working"), [Step(_("The answer"), Frames([Picture(draw)] * 2))]).html()
    used = set(re.findall(r'(?:url\(|href=")#(\w+)', page))
    assert page.count("<svg") == 4 and used and all(page.count(f'id="{name}"') == 1 for name in used)


def test_broken_names_stay_with_their_bars_when_the_user_chooses_other_ticks():
    names = [f"{letter} is a rather long name for one of the categories" for letter in "ABCD"]
    with drawing("en", 3) as figure:
        axes = figure.subplots()
        axes.barh(range(4), range(4), tick_label=names)
    axes.set_yticks([2, 3])
    shown = [label.get_text() for label in axes.get_yticklabels()]
    assert "\n" in shown[0] and [" ".join(name.split()) for name in shown] == names[2:]


def test_names_that_differ_only_in_the_middle_are_not_cut_there():
    names = [f"household income in {year} thousands of $ a year" for year in range(2001, 2013)]
    with drawing("en", 3) as figure:
        axes = figure.subplots()
        axes.bar(range(12), range(12), tick_label=[*map(figure.words, names)])
    for write in inline_svg, narrow_svg:
        write(figure)
        shown = [label.get_text().replace(r"\$", "$") for label in axes.get_xticklabels()]
        assert [" ".join(name.split()) for name in shown] == names
