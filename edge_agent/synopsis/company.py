"""Finding the people who are together."""

from collections.abc import Sequence

import numpy as np

from edge_agent.domain.time import SECOND
from edge_agent.synopsis.course import Course

_LEAST_TIME = 2 * SECOND
_LARGEST = 6
"""A chain of neighbours in a crowd is not a party, and would not fit anywhere."""


def parties(courses: Sequence[Course]) -> list[list[Course]]:
    """Every course, in exactly one party. The closest ties are joined first."""
    ties: list[tuple[float, Course, Course]] = []
    present: list[Course] = []
    for course in sorted(courses, key=lambda course: course.start):
        if not course.minor:
            present = [other for other in present if other.end - course.start >= _LEAST_TIME]
            ties += [(tie, other, course) for other in present if (tie := _tie(other, course))]
            present.append(course)
    party_of = {course: [course] for course in courses}
    for _, first, second in sorted(ties, key=lambda tie: -tie[0]):
        joined = party_of[first] + party_of[second]
        if party_of[first] is not party_of[second] and len(joined) <= _LARGEST:
            party_of.update(dict.fromkeys(joined, joined))
    return [party for course, party in party_of.items() if party[0] is course]


def _tie(first: Course, second: Course) -> float:
    """The share of the briefer one's time spent beside the other; 0 unless that is most of it."""
    start, end = max(first.start, second.start), min(first.end, second.end)
    briefer = min(first.end - first.start, second.end - second.start)
    if end - start < max(_LEAST_TIME, 0.6 * briefer):
        return 0.0
    times = np.linspace(start, end, 16).astype(np.int64)
    a, b = first.boxes_at(times), second.boxes_at(times)
    height = (a[:, 3] - a[:, 1] + b[:, 3] - b[:, 1]) / 2
    across = (a[:, 0] + a[:, 2] - b[:, 0] - b[:, 2]) / 2
    # The ground is foreshortened: feet a little higher in the picture are much further away.
    beside = np.hypot(across, 2 * (a[:, 3] - b[:, 3])) < height
    share = float(beside.mean()) * (end - start) / briefer
    return share if share >= 0.6 else 0.0
