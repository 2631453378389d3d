import gzip
import json
import string
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import chalkwork as cw

TEXT = "The whale, the ship and the sea. Don't wail while the whale swims; the WHALE is whole. Café!"


def one_slip(word):
    """Everything that one slip can make of a word, with the slip's share of the error rate."""
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:], 1 / 4, 1
        yield head + tail[1::-1] + tail[2:], 1 / 4, 2
        for letter in "abc":
            yield head + letter + tail, 1 / 104, 0
            yield head + letter + tail[1:], 1 / 104, len(tail[:1])


def distance(a, b):
    """Edits and swaps, with no letter touched twice."""
    table = np.add.outer(np.arange(len(a) + 1), np.arange(len(b) + 1))
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            swapped = min(i, j) > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]
            table[i, j] = min(
                min(table[i - 1, j], table[i, j - 1]) + 1,
                table[i - 1, j - 1] + (a[i - 1] != b[j - 1]),
                table[i - 2, j - 2] + 1 if swapped else 99,
            )
    return table[-1, -1]


@pytest.mark.parametrize("seed", range(5))
def test_candidates_are_all_the_words_within_two_slips(seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abc"), rng.integers(1, 7))) for _ in range(130)]
    model = cw.SpellingCorrector().fit(words[:120])
    for typed in words[120:]:
        found = {one.word: one for one in model.correct(typed).candidates}
        assert set(found) == {
            word for word in words[:120] if distance(word, typed) <= 2 and {*word} & {*typed}
        }
        assert sum(one.probability for one in found.values()) == pytest.approx(1)
        for word, one in found.items():
            assert one.prior == words[:120].count(word) / 120
            if distance(word, typed) == 1:
                ways = [0.01 * p * 0.99 ** (len(word) - n) for made, p, n in one_slip(word) if made == typed]
                assert one.likelihood == pytest.approx(max(ways))
    typed = [word + "d" for word in words[:20]] + words[120:]
    assert model.predict(typed) == [model.correct(word).value for word in typed]


def test_a_posterior_by_hand():
    found = cw.SpellingCorrector().fit("cat cat cat act").correct("cta")
    cat, act = 3 / 4 * 0.0025 * 0.99, 1 / 4 * 0.0025 * (0.0025 / 26) * 0.99**2
    assert [one.probability for one in found.candidates] == pytest.approx(
        [cat / (cat + act), act / (cat + act)]
    )
    assert json.loads(json.dumps(found.to_dict()))["candidates"][0]["slips"] == [["at", "ta"]]


def test_case_is_kept_and_what_cannot_be_mended_is_left():
    typed = ["whael", "Whael", "WHAEL", "wh4le", "cafe", "wail", "don't", "42", "xylophone", "x" * 10**5]
    model = cw.SpellingCorrector().fit(TEXT)
    assert model.predict(typed) == ["whale", "Whale", "WHALE", "whale", "café", *typed[5:]]


def test_a_word_of_the_text_stays_however_common_its_neighbour():
    found = cw.SpellingCorrector().fit("the " * 50_000 + "tie").correct("Tie")
    assert (found.value, found.candidates[0].word) == ("Tie", "the")
    assert "left as it is" in str(found.summary()) and found.explain("zh").check()


def test_apostrophes_and_other_alphabets():
    model = cw.SpellingCorrector().fit("We don’t go to a ship.")
    assert model.predict("Dont dno't ship's don’t 我们") == ["Don't", "don't", "ship's", "don’t", "我们"]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_working(lang):
    model = cw.SpellingCorrector().fit(TEXT)
    working = model.correct("whle").report(lang)
    assert working.check() == 8 and "whole" in working.latex() and "<svg" in working.html()
    page = model.report(["wail", "<b>zzzzz", "shpi"], lang)
    assert page.check() > 8 and "<b>" not in page.html() and "ship" in page.markdown()


def test_batches_add_up_through_a_file(tmp_path):
    cw.SpellingCorrector(0.05).fit(TEXT[:32]).save(tmp_path / "half.cw")
    model = cw.load(tmp_path / "half.cw")
    assert model.correct("wial").value != "wail" == model.partial_fit(TEXT[32:]).correct("wial").value
    assert model.correct("whle").to_dict() == clone(model).fit(TEXT).correct("whle").to_dict()
    assert cw.load(Path(__file__).parent / "stored/v1-spelling.cw").predict("teh shpi") == ["the", "ship"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.correct("a"), "not fitted"),
        (lambda model: model.fit("12 34"), "no words"),
        (lambda model: model.fit(["a", None]), "must be a string"),
        (lambda model: model.fit(TEXT).correct(" "), "must be a word"),
        (lambda model: model.set_params(error_rate=1).fit(TEXT), "error_rate"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cw.InputError, match=message):
        call(cw.SpellingCorrector())


def test_the_commands(chalkwork):
    Path("book.txt").write_text(TEXT, encoding="utf-16")
    Path("draft.txt").write_text("Teh whael, the whael; don't.")
    out = chalkwork("fit spelling book.txt --correct 'shpi sea' --save m.cw --explain --report m.html")
    assert "stands for “ship”" in out and "prior × likelihood" in out
    found = chalkwork("apply m.cw draft.txt --output out.csv --json")["corrections"]
    assert [(one["typed"], one["value"]) for one in found] == [("Teh", "The"), ("whael", "whale")]
    assert cw.read_table("out.csv")["count"].tolist() == [1, 2]
    assert "FILE" in chalkwork("fit spelling", 2)


def test_moby_dick(shared_path):
    model = cw.SpellingCorrector().fit(
        gzip.decompress(shared_path("text/moby_dick.txt.gz").read_bytes()).decode()
    )
    runs = {word: count for word, count in model.counts_.items() if "'" not in word}
    assert (sum(runs.values()), len(runs), runs["whale"]) == (218381, 16946, 1226)
    assert set("".join(runs)) == set(string.ascii_lowercase)
    assert model.predict(list(runs)) == list(runs)
    assert model.predict("recieve harpon captian") == ["receive", "harpoon", "captain"]
    lines = shared_path("text/wikipedia_misspellings.txt").read_text().lower().splitlines()
    typed, meant = np.char.strip([line.split("->") for line in lines]).T
    right, known = model.predict(typed.tolist()) == meant, np.isin(meant, list(model.counts_))
    page = (Path(__file__).parents[2] / "docs/spelling.md").read_text()
    for part in right, right[known]:
        assert f"| {len(part):,} | {part.sum():,} ({part.mean():.1%}) |" in page
