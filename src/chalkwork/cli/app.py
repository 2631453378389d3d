"""The program: its commands, and how it ends."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer.main import get_command

from chalkwork import __version__
from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, Results, command, group, option
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.writers import visible

app = group(
    """The mathematics of machine learning, with the working shown.

    Try: chalkwork fit hmm --example nile --report nile.html
    """
)
app.add_typer(fit, name="fit")
_TOPICS = (
    "latent",
    "markov",
    "kalman",
    "particle",
    "crf",
    "bayesnet",
    "clusters",
    "generative",
    "logistic",
    "pca",
    "kernel_models",
    "processes",
    "stats",
    "significance",
    "correlation",
    "linear",
    "probability",
    "distributions",
    "estimation",
    "information",
    "sampling",
    "linalg",
    "calculus",
    "optimize",
)
# Each topic adds its models to `fit`, and may have commands of its own.
for _topic in _TOPICS:
    for _name, _commands in getattr(import_module(f"chalkwork.cli.commands.{_topic}"), "GROUPS", {}).items():
        app.add_typer(_commands, name=_name)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"chalkwork {__version__}")
        raise typer.Exit


@app.callback()
def chalkwork(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


@command(app, without=("save",))
def apply(
    *,
    model: Annotated[Path, typer.Argument(help="A model written by --save.", metavar="MODEL.cw")],
    columns: Annotated[
        str | None, option("The model's columns, in its order, if they have other names here.", "A,B")
    ] = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    forecast: Annotated[int | None, option("Kalman filter: how many steps to look ahead.", "N")] = None,
    target: Annotated[
        str | None,
        option(
            "The column of true answers, to score against; for a Bayesian network, the variables to predict.",
            "COLUMN",
        ),
    ] = None,
    results: Results,
    source: LargeSource,
) -> None:
    """Use a saved model on a file."""
    from chalkwork.cli.jobs import applying

    applying.apply(
        model,
        source,
        results,
        columns=columns,
        sequence=sequence,
        time=time,
        forecast=forecast,
        target=target,
    )


program = get_command(app)


def _usage(error: typer.TyperException) -> str:
    """An option that only other models take is no slip of the pen."""
    name, context = getattr(error, "option_name", None), getattr(error, "ctx", None)
    models = getattr(context and context.parent and context.parent.command, "commands", {})
    others = (getattr(model, "whole", model) for model in models.values())
    if (
        context
        and name
        and any(name in parameter.opts for model in others for parameter in model.params)
        and not any(name in parameter.opts for parameter in context.command.params)
    ):
        return str(
            _("{option} does not apply to {model}: leave it out.", option=name, model=context.info_name)
        )
    if "extra argument" in error.format_message() and "file" in getattr(context, "params", ()):
        return str(
            _(
                "{problem} For many files, name their folder, or put the pattern in quotes.",
                problem=error.format_message().rstrip(".") + ".",
            )
        )
    return error.format_message()


def run(arguments: list[str]) -> int:
    """The exit status: 2 for bad input, with one line on standard error, and 130 after Ctrl-C."""
    language = os.environ.get("CHALKWORK_LANG")
    try:
        status = program(arguments or ["--help"], prog_name="chalkwork", standalone_mode=False) or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = _usage(error)
    except MemoryError:
        message = str(_("There is not enough memory: use fewer rows, columns or states."))
    except OSError as error:  # Those of the user's own files are InputErrors by now.
        path = error.filename or _("standard output")
        message = str(_("Cannot write {path}: {reason}.", path=path, reason=error.strerror))
    finally:
        os.environ.pop("CHALKWORK_LANG", None)
        if language is not None:
            os.environ["CHALKWORK_LANG"] = language
    print(f"chalkwork: {visible(message)}", file=sys.stderr)
    return 2


def main() -> None:
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    # The libraries' objects live to the end, and sweeping them would take a quarter of a short run.
    gc.set_threshold(500_000)
    status = run(sys.argv[1:])
    gc.freeze()
    if status:  # Drop what could not be printed, or Python would try again as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
