"""Working one problem of calculus."""

from typing import Any

from chalkwork import calculus
from chalkwork.cli.options import Results
from chalkwork.cli.results import show


def work(name: str, results: Results, *arguments: Any) -> None:
    show(lambda: getattr(calculus, name)(*arguments), results)
