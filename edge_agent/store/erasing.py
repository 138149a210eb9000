"""Removing a period because the owner asks."""

from edge_agent.domain.time import Micros
from edge_agent.store import examples
from edge_agent.store.database import shrink
from edge_agent.store.retention import BACKGROUND_SERVES
from edge_agent.store.store import Store


def erase(store: Store, start: Micros, end: Micros) -> dict[str, int]:
    """Remove and overwrite everything that shows a period, kept or not. Returns counts."""
    span = {"start": start, "end": end}
    counts = {}
    for database in (store.index, store.log):
        database.execute("PRAGMA secure_delete = ON")
    with store.index as index:
        query = "SELECT id FROM videos WHERE end >= :start AND start <= :end"
        videos = [name for (name,) in index.execute(query, span)]
        store.videos.remove(videos)
        counts["videos"] = len(videos)
        query = "SELECT id, start FROM tubes WHERE end >= :start AND start <= :end"
        tubes = index.execute(query, span).fetchall()
        index.executemany(
            "DELETE FROM chunks WHERE tube = ? AND last >= ? AND first <= ?",
            [(tube, start - begun, end - begun) for tube, begun in tubes],
        )
        index.executemany(
            "DELETE FROM tubes WHERE id = ? AND NOT EXISTS (SELECT 1 FROM chunks WHERE tube = id)",
            [(tube,) for tube, _ in tubes],
        )
        counts["tubes"] = len(tubes)
        query = "DELETE FROM keyframes WHERE start BETWEEN :start AND :end"
        counts["keyframes"] = index.execute(query, span).rowcount
        query = f"DELETE FROM backgrounds WHERE start BETWEEN :start - {BACKGROUND_SERVES} AND :end"
        index.execute(query, span)
    with store.log as log:
        query = "DELETE FROM alerts WHERE start BETWEEN :start AND :end"
        counts["alerts"] = log.execute(query, span).rowcount
    examples.erase(store.folder, start, end)
    for database in (store.index, store.log):
        shrink(database)
        database.execute("PRAGMA secure_delete = FAST")
    return counts
