"""Train an int8 activity model: `python -m tools.activity.train DIR --out DIR`."""

import argparse
from pathlib import Path

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import Size
from tools.activity.accuracy import confusion, summary, table
from tools.activity.examples import Examples, read_examples
from tools.activity.export import export_checkpoint, save_checkpoint
from tools.activity.fitting import fit
from tools.activity.network import REDUCTION

CHECKPOINT_FILE = "activity.pt"
SIZE: Size = (96, 64)


def train(
    examples: Examples, out: Path, steps: int, seed: int = 0, *, mirror: bool = False
) -> float:
    """Write the checkpoint and the model into `out`. Returns the model's GMAC per frame."""
    out.mkdir(parents=True, exist_ok=True)
    save_checkpoint(fit(examples, steps, seed, mirror=mirror), examples, out / CHECKPOINT_FILE)
    return export_checkpoint(out / CHECKPOINT_FILE, out).gmac


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder of clips or images per activity")
    parser.add_argument("--out", type=Path, required=True, help="the model's folder")
    parser.add_argument("--test", type=Path, help="like the first, from other days or people")
    parser.add_argument("--size", type=int, nargs=2, default=SIZE, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--steps", type=int, default=1000, help="batches of 16 frames")
    parser.add_argument("--mirror", action="store_true", help="left and right mean the same")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    try:
        if min(options.size) < REDUCTION or options.steps < 1 or options.seed < 0:
            raise InputError(f"--size must be at least {REDUCTION}, --steps 1 and --seed 0")
        size = tuple(options.size)
        examples = read_examples(options.folder, size)
        test = options.test and read_examples(options.test, size, examples.classes)
        gmac = train(examples, options.out, options.steps, options.seed, mirror=options.mirror)
    except InputError as error:
        parser.exit(2, f"{error}\n")
    except OSError as error:
        parser.exit(2, f"{error.filename}: {error.strerror}\n")
    print(f"{options.out}: {', '.join(examples.classes)}; {gmac:.3f} GMAC a frame")
    print("Training frames:", summary(confusion(options.out, examples)))
    if test:
        counts = confusion(options.out, test)
        print("Test frames:", summary(counts))
        print(table(counts, examples.classes))


if __name__ == "__main__":
    main()
