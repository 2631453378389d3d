"""Running a sampler on typed arguments, and judging a file of draws."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from chalkwork import sampling
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.tables.writing import write_table
from chalkwork.language import _
from chalkwork.sampling.chains import axes_among
from chalkwork.sampling.targets import as_law


def _pieces(text: str, mark: str) -> list[str]:
    return [piece.strip() for piece in unicodedata.normalize("NFKC", text).split(mark) if piece.strip()]


def _numbers(text: str, option: str) -> list[float]:
    from chalkwork.symbolic.grammar import parse_list

    numbers = parse_list(text, option)
    if not all(getattr(number, "is_number", False) for number in numbers):
        raise InputError(
            _("{name} holds “{value}”, which is not a number such as 0.25 or 1/4.", name=option, value=text)
        )
    return [float(number) for number in numbers]


def _by_name(pieces: list[str], marks: str, option: str) -> dict[str, str]:
    pairs = [[side.strip() for side in re.split(f"[{marks}]", piece, maxsplit=1)] for piece in pieces]
    if len(named := {pair[0]: pair[1] for pair in pairs if len(pair) == 2}) < len(pairs):
        raise InputError(
            _("{name} must name each variable once, before the sign {sign}.", name=option, sign=marks[0])
        )
    return named


def _box(text: str, option: str) -> Any:
    if "=" in text:
        return {
            name: _numbers(ends, option) for name, ends in _by_name(_pieces(text, ";"), "=", option).items()
        }
    pairs = [_numbers(ends, option) for ends in _pieces(text, ";")]
    return pairs[0] if len(pairs) == 1 else pairs


def _point(text: str, option: str) -> Any:
    if "=" in text:
        return {name: _numbers(x, option)[0] for name, x in _by_name(_pieces(text, ","), "=", option).items()}
    return _numbers(text, option)


def _points(text: str, option: str) -> Any:
    points = [_point(piece, option) for piece in _pieces(text, ";")]
    return (
        points[0][0] if len(points) == 1 and isinstance(points[0], list) and len(points[0]) == 1 else points
    )


_READERS: dict[str, Any] = {
    "bounds": _box,
    "over": lambda text, option: as_law(text, option) or _box(text, option),
    "start": _points,
    "step": _numbers,
    "conditionals": lambda texts, _option: _by_name(texts, "~～∼=", "CONDITIONAL"),
}


def run(name: str, results: Results, **settings: Any) -> None:
    with at_work([], results) as printed:
        progress.update(_("Working"))
        for key, read in _READERS.items():
            if settings.get(key) is not None:
                settings[key] = read(settings[key], f"--{key}")
        result = getattr(sampling, name)(**settings)
        printed.append(deliver(result_answer(result, lambda path: _write(result, path)), results))


def _write(result: Any, path: Path) -> None:
    import pandas as pd

    names = getattr(result, "names", None) or [result.name]
    table = pd.DataFrame(result.draws.reshape(-1, len(names)), columns=names)
    extras = {"weight": result.weights} if hasattr(result, "weights") else {}
    if result.draws.ndim == 3:
        extras["chain"], extras["draw"] = np.indices(result.draws.shape[:2]).reshape(2, -1)
    table.columns = [name + "_" * (name in extras) for name in names]
    write_table(pd.concat([pd.DataFrame(extras), table], axis=1), path)


def diagnose(source: Source, columns: str | None, chain: str | None, results: Results) -> None:
    from chalkwork.cli.data import load, open_source
    from chalkwork.cli.rows import on_table

    with at_work([source.file], results) as printed:
        with open_source(source) as opened:
            chains, places = axes_among(opened.names)
        roles = {"sequence": chain or next(iter(chains), None), "time": next(iter(places), "none")}
        data = load(source, columns, "numbers", roles, over_time=True, copy=False)
        table = data.X
        if data.lengths is not None:
            table = table.assign(chain=np.arange(len(data.lengths)).repeat(data.lengths))
        with data.in_own_terms():
            printed.append(deliver(on_table(result_answer(sampling.diagnose(table)), data), results))
