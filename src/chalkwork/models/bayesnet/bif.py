"""Reading BIF, the Bayesian Interchange Format."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice, product
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.labels import Label, as_labels
from chalkwork.io.lines import text_of
from chalkwork.language import Message, _
from chalkwork.models.bayesnet.bif_writing import NAMES, plain_words
from chalkwork.models.bayesnet.network import Graph, Network
from chalkwork.models.bayesnet.typed import no_row, normalised, typed_network
from chalkwork.working.cells import first_few

MOST_BYTES = 2**28
_ROUGHLY = 0.0201  # How far from 1 a row that was rounded to two decimals may add up to.
# Only the group is a token: comments and properties match outside it.
_TOKEN = re.compile(
    r"(?://(?! chalkwork names: ).*|/\*[\s\S]*?\*/"
    r'|(?i:property)\s++(?![)|,{])(?:"[^"\n]*"|[^;{}]|\{[^{}]*\})*+;'
    r'|([{}()\[\]|;]|"[^"\n]*"|(?:[^\s{}()\[\]|;,/]++|/(?![/*]))++|//.*|/\*[\s\S]*))[\s,]*+'
)
_MARKS = frozenset([*"{}()[]|;", ""])  # The empty token ends the file.
# Its position; "table", "default" or "("; its setting of the parents; and its numbers.
_Row = tuple[int, str, tuple[str, ...], list[float]]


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
            if (token := self.tokens[self.at]) != word and token.lower() != word:
                raise self.unexpected(f"“{word}”")
            self.at += 1

    def words(self) -> list[str]:
        found, tokens, at = [], self.tokens, self.at
        while (token := tokens[at]) not in _MARKS:
            found.append(token[1:-1] if token[0] == '"' == token[-1] and len(token) > 1 else token)
            at += 1
        self.at = at
        return found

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
        if (comment := self.tokens[self.at]).startswith(NAMES):
            self.at += 1
            with suppress(ValueError, TypeError, RecursionError):
                self.true_names[name] = list(json.loads(comment.removeprefix(NAMES)))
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
        while (kind := self.tokens[self.at].lower()) != "}":
            start, setting = self.at, []
            if kind not in ("(", "table", "default"):
                raise self.unexpected(_("a row of the table, or “}}”"))
            self.at += 1
            if kind == "(":
                setting = self.words()
                self.expect(")")
            rows.append((start, kind, tuple(setting), self.numbers()))
        self.at += 1
        if names[0] in self.blocks or len(set(names)) < len(names):
            raise self.error(_("“{variable}” has two tables, or a parent twice.", variable=names[0]), at)
        self.blocks[names[0]] = at, names[1:], rows

    def numbers(self) -> list[float]:
        found, tokens, at, most = [], self.tokens, self.at, 1 + _ROUGHLY
        try:
            while (token := tokens[at]) != ";" and 0.0 <= (value := float(token)) <= most:
                found.append(value)
                at += 1
        except ValueError:
            pass
        self.at = at
        if token != ";":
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

    def rows(self, graph: Graph, v: int) -> list[_Row]:
        """One for each setting of the parents, in order."""
        at, parents, written = self.blocks[graph.names[v]]
        settings = list(product(*(self.states[u] for u in parents)))
        found: dict[tuple[str, ...], _Row | None] = dict.fromkeys(settings)
        default = None
        for row in written:
            start, kind, setting, numbers = row
            if len(numbers) != (wanted := graph.sizes[v] * (len(settings) if kind == "table" else 1)):
                problem = _(
                    "The row has {count} numbers, and needs {wanted}.", count=len(numbers), wanted=wanted
                )
                raise self.error(problem, start)
            if kind == "default":
                default = row
            elif kind == "(" and setting not in found:
                problem = _(
                    "({setting}) is not a setting of the parents, {parents}.",
                    setting=list(setting),
                    parents=parents,
                )
                raise self.error(problem, start)
            elif found[setting] if kind == "(" else any(found.values()):
                raise self.error(_("This row repeats an earlier one."), start)
            elif kind == "(":
                found[setting] = row
            else:  # In a flat table the variable's own state changes slowest, and the last parent's fastest.
                found = {
                    each: (start, kind, each, numbers[place :: len(settings)])
                    for place, each in enumerate(settings)
                }
        if None in (rows := [given or default for given in found.values()]):
            raise self.error(no_row(graph, v, rows.index(None)).message, at)
        return list(filter(None, rows))

    def entries(self, graph: Graph) -> np.ndarray:
        rows = [self.rows(graph, v) for v in range(len(graph))]
        entries = np.fromiter(chain.from_iterable([row[-1] for table in rows for row in table]), float)
        try:
            return normalised(graph, entries, _ROUGHLY)
        except InputError as error:
            v, row = graph.row_at(error.message.slots["entry"])
            raise self.error(error.message, rows[v][row][0]) from None

    def restored(self, name: str) -> tuple[str, Sequence[Label]]:
        """The names in our own comment, unless the states have been edited since it was written."""
        with suppress(KeyError, ValueError):
            true_name, *states = self.true_names[name]
            if (
                isinstance(true_name, str)
                and plain_words(states := as_labels(states, name), "s") == self.states[name]
            ):
                return true_name, states
        return name, self.states[name]


def _text(path: str | os.PathLike[str], encoding: str | None) -> str:
    def check(size: int) -> None:
        if size > MOST_BYTES:
            raise LimitError(_("{path} holds more than 256 MiB, the limit for a BIF file.", path=path))

    return text_of(path, encoding, check).replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")


def read(path: str | os.PathLike[str], encoding: str | None) -> Network:
    parser = _Parser(_text(path, encoding), path)
    parser.parse()
    graph = parser.graph()
    entries = parser.entries(graph)
    if not parser.true_names:
        return Network(graph, entries)
    names, states = zip(*map(parser.restored, graph.names), strict=True)
    if len(set(names)) < len(names):
        names = tuple(graph.names)
    parents = [[names[u] for u in above] for above in graph.parents]
    tables = [graph.rows(entries, v) for v in range(len(graph))]
    return typed_network(*(dict(zip(names, values, strict=True)) for values in (parents, states, tables)))
