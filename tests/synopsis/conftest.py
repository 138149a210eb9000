import json
from types import SimpleNamespace

import av
import numpy as np
import pytest

from edge_agent.domain.time import elapsed_text
from edge_agent.synopsis.make import make_synopsis
from edge_agent.synopsis.settings import SynopsisSettings


@pytest.fixture
def make(tmp_path):
    """Make a synopsis of a `Walkers`, and read back everything that was written."""

    def run(source, **settings):
        path = tmp_path / "synopsis.mp4"
        period = 0, max((tube.end for tube in source.tubes), default=0)
        synopsis = make_synopsis(
            source.tubes,
            source,
            path,
            SynopsisSettings(**settings),
            period=period,
            clock=elapsed_text,
            generator=None,
        )
        with av.open(path) as container:
            frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
        return SimpleNamespace(
            synopsis=synopsis,
            frames=np.array(frames),
            placements=list(synopsis.placements()),
            sidecar=json.loads(path.with_suffix(".json").read_text()),
        )

    return run
