"""Turning problems into health alerts, without an alert for every flicker of one."""

from collections.abc import Mapping

from edge_agent.domain.time import MINUTE, Micros

QUIET = 10 * MINUTE
"""A problem that returns within this long of ending is the same episode."""


class Episodes:
    def __init__(self) -> None:
        self._seen: dict[str, Micros] = {}

    def begun(self, problems: Mapping[str, str], time: Micros) -> dict[str, str]:
        """Of the present problems, those that are news."""
        self._seen = {name: seen for name, seen in self._seen.items() if time - seen < QUIET}
        news = {name: message for name, message in problems.items() if name not in self._seen}
        self._seen |= dict.fromkeys(problems, time)
        return news
