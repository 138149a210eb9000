"""Clips and synopses. A file is listed only once it is whole and on the disk."""

import re
import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge_agent.domain.time import MINUTE, Micros
from edge_agent.store.filters import Where
from edge_agent.store.rank import Rank
from edge_agent.store.tubes import LONGEST

Kind = Literal["clip", "incident", "digest", "request"]
SYNOPSES: tuple[Kind, ...] = ("incident", "digest", "request")
FOLDER = "videos"
LONGEST_CLIP = 5 * MINUTE
_OUR_NAMES = re.compile(r"\.?[0-9a-f]{16}\.(mp4|json)")
_MARGIN = MINUTE // 4
"""A clip this near an incident shows its beginning or end."""


@dataclass(frozen=True, slots=True)
class Video:
    id: str
    kind: Kind
    start: Micros
    end: Micros
    """The period that it shows."""
    seconds: float
    camera: int | None = None
    run: int = 0


def new_id() -> str:
    return secrets.token_hex(8)


def video_path(data: Path, name: str) -> Path:
    return data / FOLDER / f"{name}.mp4"


class Videos:
    def __init__(self, database: sqlite3.Connection, data: Path) -> None:
        self._database, self._data = database, data

    def path(self, video: Video) -> Path:
        return video_path(self._data, video.id)

    def add(self, video: Video) -> int:
        """List a finished file. Returns its size with its sidecar's."""
        size = sum(path.stat().st_size for path in self._files(video.id) if path.exists())
        self._database.execute(
            "INSERT OR REPLACE INTO videos VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(video.id, video.run, video.start, video.end, Rank.PERSON, size),
                *(video.kind, video.camera, video.seconds),
            ),
        )
        self.rerank(video.start, video.end)
        return size

    def rerank(self, start: Micros, end: Micros, *, lower: bool = False) -> None:
        """Evidence of a period matters as much as the most important tube in it."""
        self._database.execute(
            f"""UPDATE videos SET rank = max({Rank.PERSON if lower else "rank"}, (
                SELECT coalesce(max(tubes.rank), 0) FROM tubes INDEXED BY tubes_by_start
                WHERE tubes.start >= videos.start - :margin - {LONGEST}
                AND tubes.start <= videos.end + :margin AND tubes.end >= videos.start - :margin))
            WHERE kind IN ('clip', 'incident')
            AND end >= :start - :margin AND start <= :end + :margin
            """,
            {"start": start, "end": end, "margin": _MARGIN},
        )

    def get(self, name: str) -> Video | None:
        row = self._database.execute("SELECT * FROM videos WHERE id = ?", (name,)).fetchone()
        return row and _video(row)

    def find(
        self,
        kinds: tuple[Kind, ...],
        start: Micros,
        end: Micros,
        limit: int = -1,
        before: tuple[Micros, int | str] | None = None,
    ) -> list[Video]:
        """Those that overlap a period, the newest first."""
        where = Where()
        where.any("kind = ?", kinds)
        where.add("end >= ? AND start <= ?", start, end)
        if kinds == ("clip",):
            where.add("start >= ?", start - LONGEST_CLIP)
        where.before(before)
        query = f"SELECT * FROM videos WHERE {where} ORDER BY start DESC, id DESC LIMIT ?"
        return [_video(row) for row in self._database.execute(query, (*where.values, limit))]

    def remove(self, names: Iterable[str]) -> None:
        """Files go first: on a full disk that makes the room that deleting a row needs."""
        for name in list(names):
            for path in self._files(name):
                path.unlink(missing_ok=True)
            self._database.execute("DELETE FROM videos WHERE id = ?", (name,))

    def repair(self) -> None:
        """After a power cut: forget missing files, and delete those that were never listed."""
        listed = {name for (name,) in self._database.execute("SELECT id FROM videos")}
        files = list((self._data / FOLDER).iterdir())
        self.remove(listed - {path.stem for path in files if path.suffix == ".mp4"})
        for path in files:
            if path.stem not in listed and _OUR_NAMES.match(path.name):
                path.unlink()

    def _files(self, name: str) -> list[Path]:
        path = video_path(self._data, name)
        return [path, path.with_suffix(".json")]


def _video(row: sqlite3.Row) -> Video:
    return Video(
        *(row[name] for name in ("id", "kind", "start", "end", "seconds", "camera", "run"))
    )
