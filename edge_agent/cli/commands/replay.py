from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options

_Position = Annotated[float | None, typer.Option(min=0, max=1e9, help="Seconds into the video.")]


def command(
    videos: Annotated[list[Path], typer.Argument(help="One video per camera.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    config: options.ConfigFile = None,
    abnormal: options.Abnormal = False,
    since: _Position = None,
    until: _Position = None,
    label: options.Labels = None,
    rule: options.Rules = None,
    zone: options.Zones = None,
    direction: options.Directions = None,
    colour: options.Colours = None,
    activity: options.Activities = None,
    density: options.Density = None,
    seconds: options.Seconds = None,
    notify: Annotated[bool, typer.Option("--notify", help="Also send the alerts.")] = False,
    as_json: options.Json = False,
) -> None:
    """Make a synopsis, a storyboard and alerts from video files."""
    import json

    from edge_agent.cli.output import complain
    from edge_agent.cli.summary import print_summary, run_replay
    from edge_agent.config import Config, load_config
    from edge_agent.settings import parsed
    from edge_agent.store.filters import TubeFilter
    from edge_agent.synopsis.settings import SynopsisSettings

    settings = load_config(config) if config else Config()
    if length := options.given(density=density, seconds=seconds):
        others = settings.synopsis.model_dump(exclude={"density", "seconds"})
        settings = settings.model_copy(
            update={"synopsis": parsed(SynopsisSettings, others | length)}
        )
    filters = options.given(since=since, until=until, label=label, rule=rule, zone=zone)
    filters |= options.given(direction=direction, colour=colour, activity=activity)
    wanted = parsed(TubeFilter, filters | {"abnormal": abnormal})
    if notify:
        from edge_agent.cli.sending import failures, send, sender_for

        sender = sender_for(settings)
    replayed = run_replay(videos, out, settings, wanted)
    if as_json:
        print(json.dumps(replayed.report))
    else:
        print_summary(replayed, out)
    if notify and (failed := failures(send(sender, replayed.alerts))):
        complain("; ".join(failed))
        raise typer.Exit(1)
