from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    images: Annotated[list[Path], typer.Argument(help="The pictures to search.")],
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Leave out weaker boxes.")] = 0.5,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Find people, guns and knives in pictures."""
    import json

    from edge_agent.cli.output import complain
    from edge_agent.domain.errors import InputError
    from edge_agent.media.images import read_image
    from edge_agent.perception.networks import Networks
    from edge_agent.perception.settings import DetectorSettings
    from edge_agent.perception.stills import find_in_still

    networks = Networks(options.device_config(config).detector if config else DetectorSettings())
    failed = False
    for path in images:
        try:
            found = find_in_still(networks, read_image(path), min_score)
        except InputError as error:
            complain(str(error))
            failed = True
            continue
        if as_json:
            boxes = [
                {"label": d.label, "score": round(d.score, 4), "xyxy": [round(x, 1) for x in d.box]}
                for d in found
            ]
            print(json.dumps({"file": str(path), "boxes": boxes}), flush=True)
        else:
            things = [f"{d.label} {d.score:.0%} at {[round(x) for x in d.box]}" for d in found]
            print(f"{path}: {', '.join(things) or 'nothing found'}")
    if failed:
        raise typer.Exit(2)
