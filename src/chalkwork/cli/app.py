"""The commands and their options. Nothing heavy is imported until one runs, so that --help is quick."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chalkwork import __version__
from chalkwork.cli import options as o
from chalkwork.cli.options import Results, Source, option
from chalkwork.errors import InputError, chosen_language
from chalkwork.language import _
from chalkwork.working.writers import visible

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    """The mathematics of machine learning, with the working shown.

    Try: chalkwork fit hmm --example nile --report nile.html
    """


@app.command()
def fit(
    model: Annotated[str, typer.Argument(help="mixture, hmm or kmeans.", metavar="MODEL")],
    file: o.File = None,
    example: o.Example = None,
    columns: Annotated[
        str | None, option("Data", "The columns to use. By default, every suitable one.", metavar="A,B")
    ] = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    target: Annotated[
        str | None,
        option("Data", "For an HMM, a column of known states, empty where unknown.", metavar="COLUMN"),
    ] = None,
    weights: Annotated[
        str | None, option("Data", "For a mixture or k-means, a column of row weights.", metavar="COLUMN")
    ] = None,
    k: Annotated[
        int | None,
        option(
            "Model", "How many states, components or clusters. By default BIC chooses.", "-k", metavar="N"
        ),
    ] = None,
    family: Annotated[
        str | None,
        option("Model", "gaussian, poisson, bernoulli, categorical, exponential or gamma.", metavar="NAME"),
    ] = None,
    covariance: Annotated[
        str | None, option("Model", "full (the default), diagonal, tied or spherical.", metavar="NAME")
    ] = None,
    max_k: Annotated[
        int | None, option("Model", "The largest k that BIC may choose (30).", metavar="N")
    ] = None,
    n_init: Annotated[int | None, option("Model", "How many starts to race.", metavar="N")] = None,
    max_iter: Annotated[int | None, option("Model", "The most iterations.", metavar="N")] = None,
    seed: Annotated[int, option("Model", "The seed of the random starts (0).", metavar="N")] = 0,
    output: o.Output = None,
    save: Annotated[
        Path | None, option("Results", "Write the model, for chalkwork apply.", metavar="FILE.cw")
    ] = None,
    explain: o.Explain = False,
    report: o.Report = None,
    json: o.Json = False,
    lang: o.Lang = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    header: o.Header = None,
    text: o.Text = None,
) -> None:
    """Fit a model to a table."""
    _speak(lang)
    from chalkwork.cli import jobs

    source = Source(file, example, sheet, encoding, separator, decimal, dates, header, text)
    roles = {"sequence": sequence, "time": time, "target": target, "weights": weights}
    settings = {
        "k": k,
        "family": family,
        "covariance": covariance,
        "max_k": max_k,
        "n_init": n_init,
        "max_iter": max_iter,
    }
    jobs.fit(
        model,
        source,
        columns,
        roles,
        {**settings, "random_state": seed},
        Results(output, explain, report, json, save),
    )


@app.command()
def apply(
    model: Annotated[Path, typer.Argument(help="A model written by --save.", metavar="MODEL.cw")],
    file: o.File = None,
    example: o.Example = None,
    columns: Annotated[
        str | None,
        option("Data", "The model's columns, in its order, if they have other names here.", metavar="A,B"),
    ] = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    output: o.Output = None,
    explain: o.Explain = False,
    report: o.Report = None,
    json: o.Json = False,
    lang: o.Lang = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    header: o.Header = None,
    text: o.Text = None,
) -> None:
    """Use a saved model on a table."""
    _speak(lang)
    from chalkwork.cli import jobs

    source = Source(file, example, sheet, encoding, separator, decimal, dates, header, text)
    jobs.apply(
        model, source, columns, {"sequence": sequence, "time": time}, Results(output, explain, report, json)
    )


def _speak(lang: str | None) -> None:
    os.environ["CHALKWORK_LANG"] = chosen_language(lang)


def run(arguments: list[str]) -> int:
    """The exit status: 2 for bad input, with one line on standard error, and 130 after Ctrl-C."""
    language = os.environ.get("CHALKWORK_LANG")
    try:
        status = app(arguments or ["--help"], prog_name="chalkwork", standalone_mode=False) or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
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
