"""Print our results beside the paper's, and plot them: `python -m tools.keyframes.compare`."""

import argparse
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from edge_agent.domain.errors import InputError
from tools.keyframes.grids import Parameters
from tools.keyframes.ranking import Standing, standings, tune
from tools.keyframes.synthetic import stream
from tools.keyframes.vsumm import experiment
from tools.paths import RUNS


class Published(NamedTuple):
    rank: float
    """The mean on set 1 plus the mean on set 2, read from the paper's Figure 4."""
    f_measure: float
    median_keyframes: int


PAPER = {
    "mgmm": Published(2.6, 0.52, 17),
    "scx": Published(6.5, 0.54, 13),
    "scc": Published(7.3, 0.27, 3),
    "hist": Published(9.3, 0.38, 4),
    "div": Published(10.3, 0.39, 15),
    "zncc": Published(12.1, 0.18, 1),
    "sbd": Published(12.6, 0.52, 10),
    "gmm": Published(13.9, 0.03, 0),
    "msr": Published(15.5, 0.23, 2),
}


def _text(parameters: Parameters) -> str:
    return " ".join(f"{key}={value}" for key, value in parameters.items())


def _tuned() -> dict[str, Parameters]:
    print("Pareto sets on synthetic set 1, best first\n\nmethod      A   K      J  parameters")
    tuned = {}
    for name in PAPER:
        front = tune(name, stream(1, seed=0))
        tuned[name] = front[0][0]
        shown = set()
        for parameters, result in front:
            if result not in shown:
                shown.add(result)
                a, k, j, _ = result
                print(f"{name:6} {a:6.3f} {k:3} {j:6.1f}  {_text(parameters)}")
    return tuned


def _print_ranks(first: dict[str, Standing], second: dict[str, Standing]) -> None:
    print("\nmethod  paper   ours |  set 1: A     K      J  rank |  set 2: A     K      J  rank")
    for name in first:
        paper = PAPER[name].rank if name in PAPER else "-"
        parts = [
            f"{s.accuracy:9.3f} {s.cardinality:5.1f} {s.error:6.1f} {s.rank:5.1f}"
            for s in (first[name], second[name])
        ]
        print(f"{name:6} {paper:>6} {first[name].rank + second[name].rank:6.1f}", *parts, sep=" | ")


def _plot(first: dict[str, Standing], second: dict[str, Standing], path: Path) -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    places = [index + 0.2 for index in range(len(first))]
    lower = [standing.rank for standing in first.values()]
    published = [row.rank for row in PAPER.values()]
    axes.bar([x - 0.2 for x in range(len(PAPER))], published, 0.4, color="0.7", label="paper, both")
    axes.bar(places, lower, 0.4, color="#1f5f99", label="ours, set 1")
    upper = [standing.rank for standing in second.values()]
    axes.bar(places, upper, 0.4, bottom=lower, color="#7fb2dd", label="ours, set 2")
    axes.set_xticks(range(len(first)), [name.upper() for name in first])
    axes.set_ylabel("Mean rank (lower is better)")
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)


def _print_vsumm(folder: Path) -> None:
    results = experiment(folder)
    print("VSUMM\n\nmethod features      F  median K | paper, rgb: F  median K | parameters")
    for r in results:
        f, k = PAPER[r.method][1:] if r.method in PAPER and r.features == "rgb" else ("-", "-")
        ours = f"{r.method:6} {r.features:8} {r.f_measure:6.2f} {r.median_keyframes:9.1f}"
        print(ours, f"{f:>13} {k:>9}", _text(r.parameters), sep=" | ")
    print()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=RUNS / "keyframe-ranks.png")
    parser.add_argument("--samples", type=int, default=20, help="of each synthetic set")
    parser.add_argument("--vsumm", type=Path, help="a folder of videos and people's summaries")
    options = parser.parse_args(arguments)
    if options.samples < 1:
        parser.error("--samples must be at least 1")
    if options.vsumm:
        try:
            _print_vsumm(options.vsumm)
        except InputError as error:
            parser.exit(2, f"{error}\n")
    tuned = _tuned()
    first, second = (standings(tuned, number, options.samples) for number in (1, 2))
    _print_ranks(first, second)
    _plot(first, second, options.plot)
    print(f"\nPlot: {options.plot}")


if __name__ == "__main__":
    main()
