import pytest

from edge_agent.assembly import assemble
from edge_agent.config import Config
from edge_agent.domain.events import AlertRaised, TubeGrew
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import size_of
from edge_agent.domain.time import SECOND, micros
from edge_agent.media.pictures import ArrayPicture
from edge_agent.panorama.calibration import side_by_side
from edge_agent.pipeline.commands import SetArmed
from edge_agent.pipeline.networks import LiveNetworks
from edge_agent.replay.driver import Driver
from tools.rig.scenes import RATE, painted_networks


class Watching:
    def __init__(self, settings, networks):
        self.config, self.networks = Config.model_validate(settings), networks
        self.events, self.seconds, self.driver = [], 0.0, None

    def play(self, script, seconds, rate=RATE):
        """A list of scripts has one for each camera."""
        config, scripts = self.config, script if isinstance(script, list) else [script]
        if self.driver is None:
            live = LiveNetworks(self.networks, config.detector.gmac_per_second, stitching=False)
            layout = side_by_side([size_of(one(0)) for one in scripts])
            self.driver = Driver(assemble(config, live, layout), live)
        for frame in range(round(seconds * rate)):
            time = micros(self.seconds + frame / rate)
            for camera, one in enumerate(scripts):
                self.events += self.driver.feed(
                    Frame(camera, time, ArrayPicture(one(frame / rate)))
                )
        self.seconds += seconds
        return self

    def finish(self):
        self.events += self.driver.finish()
        return self

    def arm(self, armed):
        self.driver.command(SetArmed(armed, micros(self.seconds)))
        return self

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def alerts(self):
        return [(e.alert.rule, e.alert.label) for e in self.of(AlertRaised)]

    @property
    def alert_seconds(self):
        return [e.alert.time / SECOND for e in self.of(AlertRaised)]

    @property
    def tubes(self):
        return list({e.tube.id: e.tube for e in self.of(TubeGrew)}.values())


@pytest.fixture
def watching():
    return lambda networks=None, **settings: Watching(settings, networks or painted_networks())
