"""The working and pictures of a spelling corrector."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from chalkwork.language import Message, _
from chalkwork.models.spelling.model import Candidate, SpellingCorrector, as_words
from chalkwork.models.spelling.slips import Slip, Typist, letters_right
from chalkwork.working.cells import part_shown, share
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WORKED, _LISTED = 3, 8
_bars = later("models.bars.bars")


def summary(model: SpellingCorrector) -> list[Step]:
    count, distinct = model.n_words_, len(model.counts_)
    return [
        Step(_("The text has {count} words, of which {distinct} differ.", count=count, distinct=distinct))
    ]


def parameters(model: SpellingCorrector) -> list[Step]:
    rows = [[word, count, count / model.n_words_] for word, count in model.counts_.most_common(_LISTED)]
    return [
        *summary(model),
        Step(
            _("A word's prior is its share of the text. These are the commonest."),
            Table([_("word"), _("count"), _("prior")], rows),
            Equation(symbol("P(#)", rows[0][0]), Number(rows[0][1]) / model.n_words_, rows[0][2]),
        ),
        Step(_typing(model._typist)),
    ]


def fitting(model: SpellingCorrector) -> list[Section]:
    return []


def findings(model: SpellingCorrector, X: Any, time: Any) -> list[Step]:
    answers = [step for word in as_words(X)[:_LISTED] for step in model.correct(word).summary().steps]
    picture = Picture(lambda lang: commonest(model, lang))
    return [*answers, Step(_("A few words make up much of any text."), picture)]  # type: ignore[list-item]


def working(model: SpellingCorrector, X: Any) -> list[Section]:
    workings: list[Any] = [model.correct(word).explain() for word in as_words(X)[:_LISTED]]
    return [Section(one.title, one.steps) for one in workings]


def _typing(typist: Typist) -> Message:
    return _(
        "The typist is taken to slip at each letter with chance {rate}. Four kinds of slip share that "
        "chance equally: to drop a letter, swap two, add one or replace one. The last two must also hit one "
        "letter out of {alphabet}.",
        rate=Number(typist.error_rate),
        alphabet=typist.alphabet,
    )


def _named(slip: Slip) -> Message:
    if len(slip.meant) == 2:
        return _("swap “{letters}”", letters=slip.meant)
    if slip.meant and slip.typed:
        return _("“{typed}” for “{meant}”", typed=slip.typed, meant=slip.meant)
    return _("drop “{letter}”", letter=slip.meant) if slip.meant else _("add “{letter}”", letter=slip.typed)


def _likelihood(typist: Typist, candidate: Candidate) -> Expression:
    product = (1 - Number(typist.error_rate)) ** letters_right(candidate.word, candidate.slips)
    for slip in candidate.slips:
        product *= Number(typist.error_rate) / (Number(4) * typist.alphabet if slip.picks_letter else 4)
    return product


def correction(
    typist: Typist, n_words: int, counts: list[int], typed: str, value: str, candidates: list[Candidate]
) -> tuple[Message, list[Step]]:
    title = _("What was meant by “{typed}”?", typed=typed)
    if not candidates:
        none = _("“{typed}” is left as it is: the text offers no word in its place.", typed=typed)
        return title, [Conclusion(none)]
    best, worked = candidates[0], candidates[:_WORKED]
    joints = [Number(one.prior) * one.likelihood for one in candidates]
    evidence = best.prior * best.likelihood / best.probability
    slips = [_("{names}", names=[*map(_named, one.slips)] or _("no slip")) for one in candidates[:_LISTED]]
    rows = [
        [one.word, one.prior, one.likelihood, one.prior * one.likelihood, share(one.probability), made]
        for one, made in zip(candidates, slips, strict=False)
    ]
    header = [_("word"), _("prior"), _("likelihood"), _("prior × likelihood"), _("posterior"), _("slips")]
    slots = {
        "typed": typed,
        "word": best.word if value == typed else value,
        "chance": Number(best.probability, 3),
    }
    verdict = _("“{typed}” likeliest stands for “{word}”, with probability {chance}.", **slots)
    if not best.slips:
        verdict = _("“{typed}” is likeliest right as it is, with probability {chance}.", **slots)
    elif value == typed:
        verdict = _(
            "“{typed}” is a word of the text, so it is left as it is. Only its context could show that the "
            "commoner “{word}” was meant.",
            **slots,
        )
    return title, [
        Step(
            _(
                "The candidates are the text's words within two slips of “{typed}”. Each one's prior is its "
                "share of the text: a common word is likelier to have been meant.",
                typed=typed,
            ),
            *(
                Equation(symbol("P(#)", one.word), Number(count) / n_words, one.prior)
                for one, count in zip(worked, counts, strict=False)
            ),
        ),
        Step(
            _("A candidate's likelihood is the chance of its slips, with every other letter typed right."),
            _typing(typist),
            *(
                Equation(symbol("P(# | #)", typed, one.word), _likelihood(typist, one), one.likelihood)
                for one in worked
            ),
        ),
        Step(
            _("By Bayes' rule, each candidate gets its share of the sum of prior × likelihood."),
            Equation(symbol("P(# #)", _("typing"), typed), abridged(joints, 4), evidence),
            Equation(symbol("P(# | #)", best.word, typed), joints[0] / evidence, best.probability),
        ),
        Conclusion(
            verdict,
            Table(header, rows, frozenset({(0, 0)})),
            part_shown(len(rows), len(candidates)),
        ),
    ]


def chances(candidates: Sequence[Candidate], lang: str | None) -> "Figure":
    return _bars({one.word: one.probability for one in candidates[:_LISTED]}, _("posterior"), lang)


def commonest(model: SpellingCorrector, lang: str | None) -> "Figure":
    shares = {word: count / model.n_words_ for word, count in model.counts_.most_common(2 * _LISTED)}
    return _bars(shares, _("prior"), lang)
