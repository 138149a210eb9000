"""Taking charge of a data folder at start-up."""

import fcntl
import logging
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge_agent.domain.errors import InputError
from edge_agent.store import videos
from edge_agent.store.store import INDEX_FILE, SCHEMAS, Store, create

_log = logging.getLogger(__name__)
_RESERVE_FILE, _RESERVE_BYTES = "reserve", 4_000_000
_REMOVABLE = (Path("/media"), Path("/mnt"))


def missing_disk(folder: Path, fstab: Path = Path("/etc/fstab")) -> Path | None:
    """The mount point that should hold the folder but has nothing mounted on it."""
    folder = folder.resolve()
    entries = [line.split() for line in fstab.read_text().splitlines()] if fstab.exists() else []
    points = {Path(e[1].replace("\\040", " ")) for e in entries if e[1:] and e[0][0] != "#"}
    above = [folder, *folder.parents]
    for point in above:
        if point in points and not point.is_mount():
            return point
    for root in _REMOVABLE:
        if root in above and not any(p.is_mount() for p in above[: above.index(root) + 1]):
            return None if folder.exists() else folder
    return None


@contextmanager
def claim(folder: Path) -> Iterator[list[Path]]:
    """Lock, create, migrate and repair the folder. Yields where damaged databases were put."""
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another edge-agent is using this data folder") from None
        release_reserve(folder)
        set_aside = [_set_aside(folder, name) for name in SCHEMAS if _damaged(folder / name)]
        create(folder)
        with Store(folder, writable=True) as store, store.index:
            store.videos.repair()
        hold_reserve(folder)
        yield set_aside


def hold_reserve(folder: Path) -> None:
    """Set space aside, since even deleting a row needs some when the disk is full."""
    with suppress(OSError), (folder / _RESERVE_FILE).open("ab") as file:
        os.posix_fallocate(file.fileno(), 0, _RESERVE_BYTES)


def release_reserve(folder: Path) -> None:
    with suppress(OSError):
        (folder / _RESERVE_FILE).unlink()


def _damaged(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return True
        raise
    return False


def _set_aside(folder: Path, name: str) -> Path:
    """Move an unreadable database out of the way, with the videos that only it could list."""
    aside = Path(tempfile.mkdtemp(prefix="damaged-", dir=folder))
    patterns = [f"{name}*", videos.FOLDER] if name == INDEX_FILE else [f"{name}*"]
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.rename(aside / path.name)
    _log.error("%s was unreadable and was moved to %s", name, aside)
    return aside
