"""Writing BIF that strict readers take, with any other names kept in comments."""

import gzip
import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import product

from chalkwork.io.atomic import replacing
from chalkwork.io.labels import Label
from chalkwork.models.bayesnet.network import Network

NAMES = "// chalkwork names: "
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}


def plain_words(labels: Sequence[Label], prefix: str) -> list[str]:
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
    names, states = plain_words(graph.names, "v"), [plain_words(labels, "s") for labels in graph.states]
    yield "network unknown {\n}"
    for v, name in enumerate(names):
        yield f"variable {name} {{"
        if (true_names := [graph.names[v], *graph.states[v]]) != [name, *states[v]]:
            yield (
                "  "
                + NAMES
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
