"""Files of sentences: CoNLL-U, a word and its tags on each line, or plain text."""

import operator
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from chalkwork.errors import InputError
from chalkwork.io.atomic import replacing
from chalkwork.io.lines import lines_of
from chalkwork.language import Message, _

_FIELDS = {"upos": 3, "xpos": 4}
_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_ID = re.compile(r"\d+([-.]\d+)?")
_WORD_TITLE = re.compile(r"(word|token|form|text|term|char(acter)?)s?|单?词语?|汉?字符?", re.IGNORECASE)
_TAG_TITLE = re.compile(
    r"([a-z]+[ _-]?)?(tag|label)s?|[ux]?pos|ner?|entity|chunk|class|category|i?bio|iob|词性|标[签记注]|类别",
    re.IGNORECASE,
)
_USUAL_TAG = re.compile(_UPOS.replace(" ", "|") + r"|O|[BIES]-\w+|NNP?S?|VB[DGNPZ]?|JJ|RB|DT|IN|PRP|CC|CD")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?")
_MOST_PLAUSIBLE_TAGS = 50
# Splits off punctuation and English clitics, as the treebanks do.
_WORD = re.compile(
    r"https?://\S*[\w/]|\w+(?=n['’]t\b)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b"
    r"|[\w\u0300-\u036f]+(?:(?:[.@]|(?<=\d)[,:/](?=\d))\w+)*|(\S)\1*",
    re.IGNORECASE,
)
_QUOTED = re.compile('".+"')
_CHARACTER = re.compile(r"\S")
# Too long for a Chinese word, or a whole clause on a line that has no spaces.
_UNSPACED = re.compile(r"[\u4e00-\u9fff]{9}|^(?=\S*\s*$)\S*[\u4e00-\u9fff]{4}[，。！？；]")


class Row(NamedTuple):
    line: int  # from 0
    cells: list[str]


@dataclass(frozen=True)
class Corpus:
    path: Path
    lines: list[str]  # as written, with their ends
    form: str  # "conllu", "columns" or "text"
    rows: list[list[Row]]  # of each sentence; in plain text the cells are a word and the space before it
    word_column: int
    tag_column: int | None

    @property
    def words(self) -> list[list[str]]:
        return [[row.cells[self.word_column] for row in sentence] for sentence in self.rows]

    def tag(self, row: Row) -> str | None:
        tag = None if self.tag_column is None else row.cells[self.tag_column]
        return None if tag == "_" and self.form == "conllu" else tag

    @property
    def is_tagged(self) -> bool:
        return any(self.tag(row) is not None for row in chain.from_iterable(self.rows))

    @property
    def tags(self) -> list[list[str]]:
        """Refuses a word that has none."""
        if self.tag_column is None:
            raise InputError(
                _(
                    "{path} has no tags: give CoNLL-U, or a word and its tag on each line, with a tab or "
                    "space between them.",
                    path=self.path,
                )
            )
        for row in chain.from_iterable(self.rows):
            if self.tag(row) is None:
                raise _at(
                    self.path,
                    row,
                    _("the word has no {field}: fill it in, or change --target", field=self.field),
                )
        return [[row.cells[self.tag_column] for row in sentence] for sentence in self.rows]

    @property
    def field(self) -> str:
        """The tags' column, by its name in CoNLL-U and its number elsewhere."""
        if self.form == "conllu":
            return "UPOS" if self.tag_column == _FIELDS["upos"] else "XPOS"
        return str((self.tag_column or 0) + 1)

    def write(self, path: Path, tags: Sequence[Sequence[Any]]) -> None:
        """The file again in UTF-8, with ``tags`` added."""
        lines = list(self.lines)
        for sentence, found in zip(self.rows, tags, strict=True):
            pairs = list(zip(sentence, map(str, found), strict=True))
            if self.form == "text":
                read = sum(len(word) + len(space) for _line, (word, space) in sentence)
                tagged = [
                    f"{row.cells[1] or ' ' * bool(t)}{row.cells[0]}/{tag}"
                    for t, (row, tag) in enumerate(pairs)
                ]
                lines[sentence[0].line] = "".join(tagged) + lines[sentence[0].line][read:]
                continue
            for row, tag in pairs:
                body = lines[row.line].rstrip(" \t\r\n")
                lines[row.line] = self._tagged(row, body, tag) + lines[row.line][len(body) :]
        with replacing(path) as draft:
            draft.write_text("".join(lines), encoding="utf-8", errors="backslashreplace", newline="")

    def _tagged(self, row: Row, body: str, tag: str) -> str:
        if self.form == "columns":
            return body + (" " if len(row.cells) > 1 and "\t" not in body else "\t") + tag
        assert self.tag_column is not None
        cells = list(row.cells)
        cells[self.tag_column] = tag
        if (given := self.tag(row)) not in (None, tag):
            cells[9] = (cells[9] + "|") * (cells[9] != "_") + f"Given{self.field}={given}"
        return "\t".join(cells)


def read_tagged(
    path: str | os.PathLike[str], target: str | int | None = None, encoding: str | None = None
) -> tuple[list[list[str]], list[list[str]]]:
    """The words and the tags of each sentence of a CoNLL-U or column file, which may be gzipped.

    ``target`` is "upos" (the default) or "xpos" for CoNLL-U, or else a column's number: by default the last.
    """
    corpus = read_corpus(path, target, encoding)
    return corpus.words, corpus.tags


def read_corpus(
    path: str | os.PathLike[str],
    target: str | int | None,
    encoding: str | None,
    classes: Collection[str] = (),
    characters: bool = False,
) -> Corpus:
    """With a model's ``classes``, the tags are in whichever column has them, and plain text is read too."""
    lines, path = lines_of(path, encoding), Path(path)
    rows = [Row(number, cells) for number, line in enumerate(lines) if (cells := _cells(line))]
    if not rows:
        raise InputError(_("{path} has no sentences.", path=path))
    body = [row for row in rows if not row.cells[0].startswith("#")] or rows
    ((width, usual),) = Counter(len(row.cells) for row in body).most_common(1)
    numbered = 2 * sum(bool(_ID.fullmatch(row.cells[0])) for row in body[:200]) > 1.8 * len(body[:200])
    if (numbered and width == 10) or (".conllu" in path.name.lower() and numbered):
        default = "upos" if set(classes) <= set(_UPOS.split()) else "xpos"
        if (field := str(target or default).lower()) not in _FIELDS:
            raise _no_target(target, list(_FIELDS))
        return Corpus(path, lines, "conllu", _conllu(path, lines, body), 1, _FIELDS[field])

    word = int(numbered and width > 2)
    matches = {
        c: sum(len(row.cells) > c and row.cells[c] in classes for row in body)
        for c in range(word + 1, min(width, 20))
    }
    # Of equals the first, since a file that was tagged before has the model's own tags last.
    tag = next(
        (c for c, count in matches.items() if count > max(0.9 * max(matches.values()), len(body) / 2)), None
    )
    if not classes:
        tag = width - 1 if width > 1 else None
    elif tag is None and target is None:
        tabbed = 2 * sum("\t" in lines[row.line].strip() for row in body) > len(body)
        spaced = rows[-1].line - rows[0].line >= len(rows)
        listed = usual > 0.9 * len(body) and (
            len(body) > 1 if width == 1 else width < 5 and len(body) >= 20 and spaced
        )
        unspaced = any(
            len(row.cells[0]) > 1 if characters else _UNSPACED.search(row.cells[0]) for row in body
        )
        if not tabbed and (not listed or unspaced):
            return Corpus(path, lines, "text", _text(path, lines, characters), 0, None)
    if target is not None:
        if str(target) not in (choices := [str(c + 1) for c in range(word + 1, width)]):
            raise _no_target(target, choices)
        tag = int(target) - 1
    corpus = Corpus(path, lines, "columns", _columns(path, lines, rows, width), word, tag)
    if target is None and width > word + 1:
        _check_columns(corpus, training=not classes)
    return corpus


def _check_columns(corpus: Corpus, training: bool) -> None:
    """Refuse a file whose words or tags are plainly not where they are looked for."""
    rows = list(chain.from_iterable(corpus.rows))
    width = len(rows[0].cells)
    words, *others = ([row.cells[column] for row in rows] for column in range(corpus.word_column, width))
    tags = others[-1]
    kinds, n_words = Counter(tags), len(set(words))

    def mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells[:500]) > len(cells[:500])

    swapped = mostly(_USUAL_TAG, words) and not any(mostly(_USUAL_TAG, column) for column in others)
    repeated = 2 * sum(map(operator.eq, words, words[1:])) > len(words) and len(others) > 1
    many = training and len(kinds) > max(n_words, _MOST_PLAUSIBLE_TAGS)
    if (swapped and len(kinds) >= n_words) or many or (repeated and len(set(others[0])) > n_words):
        raise InputError(
            _(
                "The first column of {path} does not look like words: put the word first on each line. If "
                "it is, name the tags' column with --target.",
                path=corpus.path,
            )
        )
    if not training:
        return
    open_ended = len(kinds) > max(n_words / 2, _MOST_PLAUSIBLE_TAGS)
    filler = len(kinds) == 1 < len(set(zip(*others, strict=True))) or (
        any(mostly(_USUAL_TAG, column) for column in others) and all(map(str.isdecimal, kinds))
    )
    if len(others) > 1 and (open_ended or filler or mostly(_DECIMAL, tags)):
        raise InputError(
            _(
                "The last column of {path}, with cells such as “{value}”, does not look like tags: name "
                "their column with --target, from {least} to {most}.",
                path=corpus.path,
                value=tags[-1],
                least=corpus.word_column + 2,
                most=width,
            )
        )
    # Among tags in capitals, a first one in small letters or Chinese that never comes again.
    odd = [tag for tag in kinds if tag != tag.upper() or (tag.isalpha() and not tag.isascii())]
    if odd == [tags[0]] and kinds[tags[0]] == 1 < len(kinds) - 1:
        problem = _(
            "this looks like a title, so delete it; if it is data, name the tags' column with --target"
        )
        raise _at(corpus.path, rows[0], problem)


def _is_header(cells: list[str]) -> bool:
    return any(map(_WORD_TITLE.fullmatch, cells)) and any(map(_TAG_TITLE.fullmatch, cells))


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces divide: any other space may be a word."""
    text = line.strip(" \t\r\n\ufeff\x1a")
    if "\t" in text:
        cells = text.split("\t")
        return [cell.strip(" ") for cell in cells if cell] if " " in text or "" in cells else cells
    if text and line.startswith(" \t"):
        return [" ", text]
    return [] if text.isspace() else [cell for cell in text.split(" ") if cell]


def _sentences(path: Path, lines: list[str], rows: Iterator[Row]) -> list[list[Row]]:
    sentences: list[list[Row]] = []
    last = -1
    for row in rows:
        if not sentences or (row.line > last + 1 and not all(map(_cells, lines[last + 1 : row.line]))):
            sentences.append([])
        sentences[-1].append(row)
        last = row.line
    if not sentences:
        raise InputError(_("{path} has no sentences.", path=path))
    return sentences


def _conllu(path: Path, lines: list[str], body: list[Row]) -> list[list[Row]]:
    """Each sentence numbers its words from 1, which holds even if blank lines were lost or doubled."""
    sentences: list[list[Row]] = []
    for row in body:
        if len(row.cells) != 10 or not _ID.fullmatch(row.cells[0]):
            raise _at(
                path, row, _("CoNLL-U needs a word's number and nine more fields, with _ for an empty one")
            )
        if row.cells[0].isdecimal():
            if row.cells[0] == "1" or not sentences:
                sentences.append([])
            sentences[-1].append(row)
    if not sentences:
        raise InputError(_("{path} has no sentences.", path=path))
    return sentences


def _columns(path: Path, lines: list[str], rows: list[Row], width: int) -> list[list[Row]]:
    top = next((row for row in rows if not row.cells[0].startswith("#")), rows[0])
    # “text NER” may be a word and its tag, but then the tag would come again.
    header = top if _is_header(list(map(_unquoted, top.cells))) else None
    if header and any(row.cells[-1] == top.cells[-1] and row.cells != top.cells for row in rows):
        header = None

    def words() -> Iterator[Row]:
        for row in rows:
            first, line = row.cells[0], lines[row.line].strip()
            comment = first.startswith("#") and (len(row.cells) != width or re.match(r"# \w+ = ", line))
            if comment or first == "-DOCSTART-" or row is header:
                continue
            if len(row.cells) != width:
                problem = _(
                    "most lines have {count} columns and this has {given}; put a word and its tag on each "
                    "line",
                    count=width,
                    given=len(row.cells),
                )
                raise _at(path, row, problem)
            quoted = first == '""""' or all(map(_QUOTED.fullmatch, row.cells))  # By a spreadsheet.
            yield row._replace(cells=list(map(_unquoted, row.cells))) if quoted else row

    return _sentences(path, lines, words())


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _text(path: Path, lines: list[str], characters: bool) -> list[list[Row]]:
    sentences = []
    for number, line in enumerate(lines):
        sentence, end = [], 0
        for found in (_CHARACTER if characters else _WORD).finditer(line):
            sentence.append(Row(number, [found[0], line[end : found.start()]]))
            end = found.end()
        if not characters and _UNSPACED.search(line.strip()):
            raise _at(path, sentence[0], _("this model tags words, so put spaces between them"))
        sentences += [sentence] if sentence else []
    return sentences


def _at(path: Path, row: Row, problem: Message) -> InputError:
    return InputError(_("Line {line} of {path}: {problem}.", line=row.line + 1, path=path, problem=problem))


def _no_target(target: Any, choices: list[str]) -> InputError:
    if not choices:
        return InputError(_("The file has only words, so --target has no column to choose."))
    return InputError(
        _(
            "{name} cannot be “{value}”: choose from {choices}.",
            name="--target",
            value=target,
            choices=choices,
        )
    )
