"""Working one typed problem of calculus, linear algebra or optimisation."""

from typing import Any

import chalkwork
from chalkwork.cli.options import Results
from chalkwork.cli.results import show


def answer(topic: str, name: str, results: Results, *arguments: Any, **settings: Any) -> None:
    given = {key: value for key, value in settings.items() if value is not None}
    show(lambda: getattr(getattr(chalkwork, topic), name)(*arguments, **given), results)
