"""Reading and writing BIF, the Bayesian Interchange Format."""

import gzip
import json
import math
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.atomic import replacing
from chalkwork.io.labels import Label, as_labels
from chalkwork.io.tables.dialect import find_encoding
from chalkwork.language import Message, _
from chalkwork.models.bayesnet.network import Graph, Network, first_few
from chalkwork.models.bayesnet.typed import no_row, row_name

MOST_BYTES = 2**28
_ROUGHLY = 0.0201  # How far from 1 a row that was rounded to two decimals may add up to.
_NAMES = "// chalkwork names: "
# Only the group is a token: comments and properties match outside it.
_TOKEN = re.compile(
    r"//(?! chalkwork names: ).*|/\*[\s\S]*?\*/"
    r'|(?i:property)\s++(?![)|,{])(?:"[^"\n]*"|[^;{}]|\{[^{}]*\})*+;'
    r'|(//.*|"[^"\n]*"|[{}()\[\]|;]|(?:[^\s{}()\[\]|;,/]+|/(?![/*]))+|/\*[\s\S]*)'
)
_MARKS = frozenset("{}()[]|;")
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}


class _Row(NamedTuple):
    at: int
    kind: str  # "table", "default" or "("
    setting: list[str]
    numbers: list[float]


class _Parser:
    """Commas count as spaces. Errors find their line from a token's position."""

    def __init__(self, text: str, path: Any) -> None:
        self.text, self.path, self.at = text, path, 0
        self.tokens = [*filter(None, _TOKEN.findall(text)), ""]
        self.states: dict[str, list[str]] = {}
        self.true_names: dict[str, list[Any]] = {}
        self.blocks: dict[str, tuple[int, list[str], list[_Row]]] = {}

    def error(self, problem: Message, at: int) -> InputError:
        token = next(islice((found for found in _TOKEN.finditer(self.text) if found[1]), at, None), None)
        line = self.text.count("\n", 0, token.start(1) if token else len(self.text.rstrip())) + 1
        return InputError(_("Line {line} of {path}: {problem}", line=line, path=self.path, problem=problem))

    def unexpected(self, wanted: Any) -> InputError:
        if found := self.tokens[self.at]:
            return self.error(
                _("Found “{found}” in place of {wanted}.", found=found[:40], wanted=wanted), self.at
            )
        return self.error(_("The file ends before {wanted}.", wanted=wanted), self.at)

    def take(self, word: str) -> bool:
        self.at += (found := self.tokens[self.at].lower() == word)
        return found

    def expect(self, *words: str) -> None:
        for word in words:
            if not self.take(word):
                raise self.unexpected(f"“{word}”")

    def words(self) -> list[str]:
        start = self.at
        while (token := self.tokens[self.at]) and token not in _MARKS:
            self.at += 1
        return [
            word[1:-1] if len(word) > 1 and word[0] == word[-1] == '"' else word
            for word in self.tokens[start : self.at]
        ]

    def parse(self) -> None:
        while self.tokens[self.at]:
            if self.take("network"):
                self.words()
                self.expect("{", "}")
            elif self.take("variable"):
                self.variable()
            elif self.take("probability"):
                self.probability()
            elif not self.take(";"):
                raise self.unexpected(_("“variable” or “probability”"))

    def variable(self) -> None:
        at, name = self.at, " ".join(self.words())
        self.expect("{")
        if (comment := self.tokens[self.at]).startswith(_NAMES):
            self.at += 1
            with suppress(ValueError, TypeError, RecursionError):
                self.true_names[name] = list(json.loads(comment.removeprefix(_NAMES)))
        self.expect("type", "discrete", "[")
        count = " ".join(self.words())
        self.expect("]", "{")
        states = self.words()
        self.expect("}")
        self.take(";")
        self.expect("}")
        if not name or name in self.states:
            raise self.error(
                _("Each variable needs a name of its own, and “{variable}” is not one.", variable=name), at
            )
        if not states or count.lstrip("0") != str(len(states)) or len(set(states) - {""}) < len(states):
            raise self.error(
                _(
                    "“{variable}” should list {count} different states, but has: {states}. Put a name with "
                    "spaces in double quotes.",
                    variable=name,
                    count=count,
                    states=first_few(states),
                ),
                at,
            )
        self.states[name] = states

    def probability(self) -> None:
        at = self.at
        self.expect("(")
        names = self.words()
        if not names:
            raise self.unexpected(_("a variable's name"))
        if self.take("|"):
            names = [" ".join(names), *self.words()]
        self.expect(")", "{")
        rows = []
        while not self.take("}"):
            start, kind, setting = self.at, self.tokens[self.at].lower(), []
            if self.take("("):
                setting = self.words()
                self.expect(")")
            elif not (self.take("table") or self.take("default")):
                raise self.unexpected(_("a row of the table, or “}}”"))
            rows.append(_Row(start, kind, setting, self.numbers()))
        if names[0] in self.blocks or len(set(names)) < len(names):
            raise self.error(_("“{variable}” has two tables, or a parent twice.", variable=names[0]), at)
        self.blocks[names[0]] = at, names[1:], rows

    def numbers(self) -> list[float]:
        found = []
        while not self.take(";"):
            try:
                found.append(value := float(self.tokens[self.at]))
            except ValueError:
                value = math.nan
            if not 0 <= value <= 1 + _ROUGHLY:
                raise self.unexpected(_("a probability or “;”"))
            self.at += 1
        return found

    def graph(self) -> Graph:
        for name, (at, parents, _rows) in self.blocks.items():
            for member in name, *parents:
                if member not in self.states:
                    raise self.error(_("“{variable}” is not declared as a variable.", variable=member), at)
        if not self.states:
            raise self.unexpected(_("“variable” or “probability”"))
        for name in self.states:
            if name not in self.blocks:
                raise self.error(_("“{variable}” has no table.", variable=name), self.at)
        return Graph(self.states, {name: block[1] for name, block in self.blocks.items()})

    def table(self, graph: Graph, v: int) -> np.ndarray:
        at, parents, rows = self.blocks[graph.names[v]]
        k, places = (
            graph.sizes[v],
            {key: row for row, key in enumerate(product(*(self.states[u] for u in parents)))},
        )
        table, sources = np.empty((len(places), k)), np.full(len(places), -1)
        for row in sorted(rows, key=lambda row: row.kind == "default"):
            if len(row.numbers) != (wanted := table.size if row.kind == "table" else k):
                raise self.error(
                    _(
                        "The row has {count} numbers, and needs {wanted}.",
                        count=len(row.numbers),
                        wanted=wanted,
                    ),
                    row.at,
                )
            place: Any = places.get(tuple(row.setting)) if row.kind == "(" else sources < 0
            if place is None:
                raise self.error(
                    _(
                        "({setting}) is not a setting of the parents, {parents}.",
                        setting=row.setting,
                        parents=parents,
                    ),
                    row.at,
                )
            if (row.kind == "(" and sources[place] >= 0) or (row.kind == "table" and not place.all()):
                raise self.error(_("This row repeats an earlier one."), row.at)
            # In a flat table the variable's own state changes slowest, and the last parent's fastest.
            table[place] = np.reshape(row.numbers, (k, -1)).T if row.kind == "table" else row.numbers
            sources[place] = row.at
        if sources.min() < 0:
            raise self.error(no_row(graph, v, int(sources.argmin())).message, at)
        totals = table.sum(axis=1)
        errors = np.abs(totals - 1)
        if errors[worst := int(errors.argmax())] > _ROUGHLY:
            what, total = row_name(graph, v, worst), f"{totals[worst]:.8g}"
            raise self.error(
                _("The probabilities in {what} add up to {total}, not 1.", what=what, total=total),
                sources[worst],
            )
        return table / np.where(errors > 1e-12, totals, 1.0)[:, None]

    def restored(self, name: str) -> tuple[str, Sequence[Label]]:
        """The names in our own comment, unless the states have been edited since it was written."""
        with suppress(KeyError, ValueError):
            true_name, *states = self.true_names[name]
            if (
                isinstance(true_name, str)
                and _plain(states := as_labels(states, name), "s") == self.states[name]
            ):
                return true_name, states
        return name, self.states[name]


def _text(path: str | os.PathLike[str], encoding: str | None) -> str:
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(
                MOST_BYTES + 1
            )
        if len(data) > MOST_BYTES:
            raise LimitError(_("{path} holds more than 256 MiB, the limit for a BIF file.", path=path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            _("Cannot read {path}: {reason}.", path=path, reason=getattr(error, "strerror", None) or error)
        ) from None
    unusual = (
        data if b"\0" in data else b"".join(line for line in data.splitlines(True) if not line.isascii())
    )
    try:
        return re.sub("\r\n?", "\n", data.decode(find_encoding(unusual, encoding))).lstrip("\ufeff")
    except (UnicodeError, InputError):
        raise InputError(
            _(
                "{path} is not text in a known encoding: save it as BIF in UTF-8, or give its encoding.",
                path=path,
            )
        ) from None


def read(path: str | os.PathLike[str], encoding: str | None) -> tuple[dict[str, Any], ...]:
    """Each variable's parents, its states and its table."""
    parser = _Parser(_text(path, encoding), path)
    parser.parse()
    graph = parser.graph()
    names, states = zip(*map(parser.restored, graph.names), strict=True)
    if len(set(names)) < len(names):
        names = tuple(graph.names)
    parents = [[names[u] for u in above] for above in graph.parents]
    tables = [parser.table(graph, v) for v in range(len(graph))]
    return tuple(dict(zip(names, values, strict=True)) for values in (parents, states, tables))


def _plain(labels: Sequence[Label], prefix: str) -> list[str]:
    """Distinct words that the strictest readers take. Only a state, whose prefix is s, may be a number."""

    def is_plain(word: str) -> bool:
        if re.fullmatch(r"-?\d+", word, re.ASCII):
            return prefix == "s"
        return word not in _KEYWORDS and bool(
            re.fullmatch(r"(?:[A-Za-z_]|\d+(?![eE])[A-Za-z_])[\w.-]*", word, re.ASCII)
        )

    texts, words = [str(label) for label in labels], list[str]()
    reserved, used = set(filter(is_plain, texts)), set()
    for number, word in enumerate(texts, 1):
        if word not in reserved or word in used:
            word = "_".join([f"{prefix}{number}", *re.findall("[A-Za-z0-9]+", word)])
            while word in reserved:
                word += "_"
        used.add(word)
        words.append(word)
    return words


def _lines(network: Network) -> Iterator[str]:
    graph = network.graph
    names, states = _plain(graph.names, "v"), [_plain(labels, "s") for labels in graph.states]
    yield "network unknown {\n}"
    for v, name in enumerate(names):
        yield f"variable {name} {{"
        if (true_names := [graph.names[v], *graph.states[v]]) != [name, *states[v]]:
            yield (
                "  "
                + _NAMES
                + json.dumps(true_names, ensure_ascii=not "".join(map(str, true_names)).isprintable())
            )
        yield f"  type discrete [ {len(states[v])} ] {{ {', '.join(states[v])} }};\n}}"
    for v, parents in enumerate(graph.parents):
        yield f"probability ( {names[v]}{' | ' * bool(parents)}{', '.join(names[u] for u in parents)} ) {{"
        settings = product(*(states[u] for u in parents))
        for setting, row in zip(settings, graph.rows(network.entries, v).tolist(), strict=True):
            yield f"  {'(' + ', '.join(setting) + ')' if parents else 'table'} {', '.join(map(repr, row))};"
        yield "}"


def write(network: Network, path: str | os.PathLike[str]) -> None:
    data = "".join(line + "\n" for line in _lines(network)).encode()
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, mtime=0) if str(path).lower().endswith(".gz") else data)
