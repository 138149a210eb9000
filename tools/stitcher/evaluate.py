"""Measure the stitcher: `python -m tools.stitcher.evaluate --help`. Tables are Markdown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from edge_agent.inference.model import Model
from tools.paths import DATA, MODELS
from tools.stitcher.real import HOMOGRAPHY, Scores, compare, joinings
from tools.stitcher.sources import PAIRS, Split, read_pair, read_sources
from tools.stitcher.speed import scenes, timings
from tools.stitcher.truth import compare_with_truth

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Folder = Annotated[Path, typer.Option(help="The generator's model folder.")]
Part = Annotated[Split, typer.Option(help="Tune on train; report on test.")]
_SHIPPED = MODELS / "stitcher"


@app.callback()
def prepare() -> None:
    """Measure the stitcher on one thread."""
    if not (DATA / "stitch").is_dir():
        raise SystemExit(f"{DATA / 'stitch'}: no photograph pairs here; see docs/training.md")
    cv2.setNumThreads(0)
    cv2.setRNGSeed(0)


@app.command()
def alignment(model: Folder = _SHIPPED, split: Part = "test") -> None:
    """The paper's measures on real pairs, beside one homography and OpenCV's Stitcher.

    The overlap's area and gradient are given as shares of the homography's.
    """
    generator = Model(model, "stitcher")
    results = [compare(read_pair(number), generator) for number in PAIRS[split]]
    for result in results:
        baseline = dict(result[HOMOGRAPHY])
        for scores in result.values():
            scores |= {key: scores[key] / baseline[key] for key in scores if "overlap" in key}
    print(table(means(results)))


@app.command()
def synthetic(model: Folder = _SHIPPED, split: Part = "test", pairs: int = 200) -> None:
    """PSNR and SSIM in the overlap of synthetic pairs, against the true panorama."""
    generator, sources = Model(model, "stitcher"), read_sources(split)
    rng = np.random.default_rng(2024)
    print(table(means([compare_with_truth(sources, generator, rng) for _ in range(pairs)])))


@app.command()
def joining() -> None:
    """Which scenes are joined, and which are refused."""
    outcomes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, scene, calibration in joinings():
        outcomes[name, f"joined ({calibration.surface})" if calibration else "refused"] += [scene]
    for (name, outcome), found in sorted(outcomes.items()):
        print(f"{name}: {len(found)} {outcome}: {' '.join(found)}")


@app.command()
def speed(model: Folder = _SHIPPED) -> None:
    """CPU milliseconds for a panorama from two 720p frames, beside OpenCV's Stitcher."""
    generator = Model(model, "stitcher")
    print(table({name: timings(views, generator) for name, views in scenes()}))


def means(results: Sequence[Mapping[str, Scores]]) -> dict[str, Scores]:
    """Each method's scores, averaged over the pairs that have them."""
    gathered: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for method, scores in result.items():
            for key, score in scores.items():
                gathered[method][key].append(score)
    return {
        method: {"pairs": len(scores["SSIM"])} | {k: float(np.mean(v)) for k, v in scores.items()}
        for method, scores in gathered.items()
    }


def table(rows: Mapping[str, Scores]) -> str:
    columns = list(dict.fromkeys(key for scores in rows.values() for key in scores))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    for name, scores in rows.items():
        lines.append([name, *(f"{scores[key]:.4g}" if key in scores else "" for key in columns)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


if __name__ == "__main__":
    app()
