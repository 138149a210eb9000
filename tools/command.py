"""Running a tool, so that bad input exits 2 with one line."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

import typer

from edge_agent.domain.errors import InputError


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the converters' warnings, and keep their chatter off standard output."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(logging.NOTSET)


def run(main: Callable[..., None], arguments: list[str] | None = None) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    try:
        app(arguments)
    except InputError as error:
        print(*str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}" if error.filename else error, file=sys.stderr)
        sys.exit(2)
