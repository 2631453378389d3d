from pathlib import Path
from string import Formatter

from babel.messages.extract import extract_from_dir

import chalkwork
from chalkwork.language import _, catalogue, ngettext


def slots(template):
    return {slot for _words, slot, _spec, _conversion in Formatter().parse(template) if slot}


def test_the_chinese_catalogue_has_exactly_the_sentences_in_the_source():
    found = extract_from_dir(Path(chalkwork.__file__).parent)
    sentences = {
        message if isinstance(message, str) else message[0] for _file, _line, message, *_rest in found
    }
    assert sentences == set(catalogue("zh"))
    assert [english for english, chinese in catalogue("zh").items() if slots(english) != slots(chinese)] == []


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
