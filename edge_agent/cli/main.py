"""The `edge-agent` program."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from edge_agent import __version__
from edge_agent.cli import commands
from edge_agent.cli.output import complain
from edge_agent.domain.errors import InputError

_LIBRARY_SETTINGS = {
    # Thread pools cost more than they save on pictures this small.
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "OFF",
    "OPENCV_IO_MAX_IMAGE_PIXELS": "64000000",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"edge-agent {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Watch cameras for intruders and weapons, and show hours of footage as a minute of video."""


def application() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name.replace("_", "-"))(command)
    return app


def main() -> None:
    for name, value in _LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(20_000)  # boxes are tuples, and the default sweeps after every 700
    atexit.register(gc.freeze)  # the last sweep would only delay the exit
    try:
        application()(prog_name="edge-agent")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        cause = error.strerror or str(error)
        complain(f"{error.filename}: {cause}" if error.filename else cause)
        sys.exit(2)
