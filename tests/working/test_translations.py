from collections import Counter
from pathlib import Path
from string import Formatter

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import chalkwork
import chalkwork as cw
from chalkwork.language import CATALOGUES, _, catalogue, ngettext


def slots(template):
    return {slot for _words, slot, _spec, _conversion in Formatter().parse(template) if slot}


def test_the_chinese_catalogue_has_exactly_the_sentences_in_the_source():
    found = extract_from_dir(Path(chalkwork.__file__).parent)
    sentences = {
        message if isinstance(message, str) else message[0] for _file, _line, message, *_rest in found
    }
    assert sentences == set(catalogue("zh"))
    assert [english for english, chinese in catalogue("zh").items() if slots(english) != slots(chinese)] == []


def test_no_sentence_is_in_two_catalogues():
    sentences = Counter()
    for path in (CATALOGUES / "zh").glob("*.po"):
        with path.open("rb") as file:
            sentences.update(
                entry.id[0] if entry.pluralizable else entry.id for entry in read_po(file) if entry.id
            )
    assert [sentence for sentence, count in sentences.items() if count > 1] == []


def test_plurals_lists_and_nested_messages():
    one, two = (
        ngettext("{count} row of {what}", "{count} rows of {what}", count=n, what=[_("mean"), "{x}"])
        for n in (1, 2)
    )
    assert (str(one), str(two), two.render("zh")) == (
        "1 row of mean, {x}",
        "2 rows of mean, {x}",
        "2 rows of 均值、{x}",
    )


def test_chinese_is_spaced_from_a_latin_slot_and_not_from_a_chinese_one():
    titles = [str(cw.distributions.F(3, 5).explain("zh")), str(cw.distributions.Normal(0, 1).explain("zh"))]
    assert titles[0].startswith("F 分布") and titles[1].startswith("正态分布")
