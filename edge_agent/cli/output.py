"""What commands print. Results go to standard output, everything else to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_agent.domain.errors import InputError


def refuse_existing(out: Path | None) -> None:
    if out and out.exists():
        raise InputError(f"{out}: already exists; choose another --out")


def complain(message: str) -> None:
    print("edge-agent:", *message.splitlines(), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done. Without a terminal it prints each quarter."""
    if not sys.stderr.isatty():
        shown = 0

        def print_quarters(done: float) -> None:
            nonlocal shown
            if min(4, int(done * 4)) > shown:
                shown = min(4, int(done * 4))
                print(f"{title} [{'#####' * shown:.<20}] {25 * shown}%", file=sys.stderr)

        yield print_quarters
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), refresh_per_second=4, transient=True) as progress:
        task = progress.add_task(title, total=1)
        yield lambda done: progress.update(task, completed=done)
