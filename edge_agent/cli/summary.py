"""Running a replay for a person at a terminal."""

from collections.abc import Sequence
from pathlib import Path

from edge_agent.cli.output import complain, progress_bar
from edge_agent.config import Config
from edge_agent.domain.time import elapsed_text
from edge_agent.replay.job import Replayed, replay
from edge_agent.store.filters import TubeFilter

_MOST_ALERTS_LISTED = 40


def run_replay(videos: Sequence[Path], out: Path, config: Config, wanted: TubeFilter) -> Replayed:
    with progress_bar("Replaying") as progress:
        replayed = replay(videos, out, config, wanted, progress)
    for warning in replayed.report["warnings"]:
        complain(warning)
    return replayed


def print_summary(replayed: Replayed, out: Path) -> None:
    report = replayed.report
    source, synopsis = report["source_seconds"], report["synopsis_seconds"]
    if synopsis:
        print(f"Synopsis: {out / 'synopsis.mp4'}")
        ratio = f", {source / synopsis:.1f} times shorter" if source > synopsis else ""
        print(f"  {report['tubes']} tubes in {synopsis:.1f} s, from {source:.1f} s{ratio}")
    else:
        print(f"No synopsis: there is no tube to show in these {source:.1f} s.")
    print(f"Storyboard: {out / 'storyboard.jpg'}")
    if unchecked := report["people_not_checked_for_weapons"]:
        print(
            f"Not checked for weapons (too small or too brief): {unchecked} of {report['people']}"
        )
    print(f"Alerts: {len(replayed.alerts) or 'none'}")
    for raised in replayed.alerts[:_MOST_ALERTS_LISTED]:
        alert = raised.alert
        when = elapsed_text(alert.source_time or 0)
        print(f"  {when}  {alert.rule}: {alert.label}, {alert.score:.0%}, tube {alert.tube}")
    if len(replayed.alerts) > _MOST_ALERTS_LISTED:
        print(f"  and more in {out / 'alerts.jsonl'}")
