"""The `svmopt` program. Only the command that was asked for is imported.

A command is the function `command` in `NAME_command.py`. It returns its exit status, and a
parameter whose type is a dataclass stands for all the options that are its fields.
"""

import dataclasses
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from svmopt import __version__
from svmopt.cli import output
from svmopt.errors import InputError

COMMANDS = {
    "compare": "Solve every formulation with every solver, and check each.",
    "solve": "Fit one model and prove how good it is.",
    "predict": "Apply a saved model to new rows.",
    "audit": "Measure how far any tool's model is from the optimum.",
    "grade": "Test solver code on problems with proven answers.",
    "mercer": "Decide whether a kernel is positive semidefinite on data.",
    "derive": "Run the SVM derivation, or work a small problem exactly.",
    "tune": "Choose C and kernel parameters by cross-validation.",
    "run": "Run a resumable grid of comparisons from a plan.",
}
INTERRUPTED = 130
BROKEN_PIPE = 141
INTERNAL_ERROR = 70


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for the good answer, 1 for any other verdict, 2 for bad input."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with output.terminal_session():
            status = _run(arguments)
            sys.stdout.flush()
        return status
    except InputError as error:
        output.error(error)
    except MemoryError:
        output.error("there is not enough memory for this problem")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        output.error(f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()
        output.error("this is a fault in svmopt, not in your input")
        return INTERNAL_ERROR
    return output.BAD_INPUT


def _run(arguments: list[str]) -> int:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_program)
    for name, summary in COMMANDS.items():
        if name == arguments[0]:
            function = import_module(f"svmopt.cli.{name}_command").command
            app.command(name, short_help=summary)(_with_groups_spread(function))
        else:
            app.command(name, short_help=summary)(lambda: None)
    try:
        typer.main.get_command(app).main(arguments, prog_name="svmopt")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _show_version(asked: bool) -> None:
    if asked:
        print(f"svmopt {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Support vector machines as convex optimisation, with a proof for every answer.

    Try: svmopt compare breast-cancer --scale standard
    """


def _with_groups_spread(function: Callable[..., int | None]) -> Callable[..., None]:
    """The command as Typer must see it, with one parameter for each option."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        kind = parameter.annotation
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            groups[name] = kind
            parameters += inspect.signature(kind).parameters.values()
        else:
            parameters.append(parameter)

    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        raise typer.Exit(function(**values) or 0)

    spread.__doc__ = function.__doc__
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(spread)["__signature__"] = inspect.Signature(
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    return spread
