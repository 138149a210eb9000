"""The synthetic experiment: tune on one sample of set 1, then rank on fresh samples of both."""

from dataclasses import dataclass

import numpy as np

from edge_agent.keyframes.methods.catalogue import build
from tools.keyframes.grids import Parameters, grids
from tools.keyframes.metrics import Score, pareto, ranks, score
from tools.keyframes.synthetic import REPORT_SEED, Stream, stream

MOST_KEYFRAMES = 10
Front = list[tuple[Parameters, Score]]


@dataclass(frozen=True)
class Standing:
    """One method's means over the samples of one set."""

    accuracy: float
    cardinality: float
    error: float
    rank: float


def tune(name: str, sample: Stream) -> Front:
    """The Pareto set among summaries of at most ten keyframes, best first."""
    tried = [(one, _score(name, one, sample)) for one in grids(sample.features)[name]]
    allowed = [pair for pair in tried if pair[1].cardinality <= MOST_KEYFRAMES]
    return [allowed[index] for index in pareto([result for _, result in allowed])]


def standings(tuned: dict[str, Parameters], number: int, samples: int) -> dict[str, Standing]:
    """Methods are ranked among the nine. `auto` gets the rank it would have as a tenth."""
    rows = []
    for seed in range(REPORT_SEED, REPORT_SEED + samples):
        sample = stream(number, seed)
        scores = [_score(name, one, sample) for name, one in {**tuned, "auto": {}}.items()]
        places = [*ranks(scores[:-1]), ranks(scores)[-1]]
        rows.append([(*one[:3], place) for one, place in zip(scores, places, strict=True)])
    means = np.mean(rows, axis=0)
    return {name: Standing(*row) for name, row in zip([*tuned, "auto"], means, strict=True)}


def _score(name: str, parameters: Parameters, sample: Stream) -> Score:
    return score(sample, build(name, parameters).summarise(sample.features))
