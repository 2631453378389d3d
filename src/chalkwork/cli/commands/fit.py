"""`chalkwork fit`: the group to which each model adds its own command."""

from typing import Any

from typer.core import TyperGroup

from chalkwork.cli.options import group
from chalkwork.errors import InputError
from chalkwork.language import _


class _Models(TyperGroup):
    def get_command(self, _context: Any, name: str) -> Any:
        """K-Means is kmeans."""
        for known, found in self.commands.items():
            if known.replace("-", "") == name.lower().replace("-", ""):
                return found
        raise InputError(
            _(
                "{name} cannot be “{value}”: choose from {choices}.",
                name="MODEL",
                value=name,
                choices=list(self.commands),
            )
        )


fit = group(
    """Fit a model to a file.

    \b
    chalkwork fit MODEL (FILE | --example NAME) [--columns A,B] [--output FILE]
                  [--save FILE.cw] [--explain] [--report FILE.html] [--json] [--lang zh]

    For all of a model's options: chalkwork fit MODEL --help
    """,
    cls=_Models,
    subcommand_metavar="MODEL ...",
)
