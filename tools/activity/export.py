"""Checkpoints, and their conversion to a model folder."""

import pickle
from pathlib import Path

import numpy as np
import torch

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import size_of
from edge_agent.inference.manifest import Manifest
from edge_agent.media.files import replacing
from tools import tflite
from tools.activity.examples import Examples
from tools.activity.network import ActivityNetwork
from tools.command import quiet

_CALIBRATION_FRAMES = 64


def save_checkpoint(network: ActivityNetwork, examples: Examples, path: Path) -> None:
    """It includes some training frames, to set the int8 ranges without the training folder."""
    chosen = np.random.default_rng(0).permutation(len(examples.images))[:_CALIBRATION_FRAMES]
    content = {
        "task": "activity",
        "classes": examples.classes,
        "weights": network.state_dict(),
        "calibration": torch.from_numpy(examples.images[chosen]),
    }
    with replacing(path) as partial:
        torch.save(content, partial)


def load_checkpoint(checkpoint: Path) -> tuple[ActivityNetwork, tuple[str, ...], np.ndarray]:
    """The network, its classes, and the frames that were saved with it."""
    try:
        content = torch.load(checkpoint, map_location="cpu", weights_only=True)
        classes, images = content["classes"], content["calibration"].numpy()
        network = ActivityNetwork(len(classes), size_of(images[0]))
        network.load_state_dict(content["weights"])
    except OSError as error:
        raise InputError(f"{checkpoint}: {error.strerror}") from error
    except (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, TypeError) as error:
        raise InputError(f"{checkpoint}: not a checkpoint of an activity network") from error
    return network.eval(), classes, images


def export_checkpoint(checkpoint: Path, folder: Path) -> Manifest:
    """Write the int8 `model.tflite` and `manifest.json` into the folder."""
    network, classes, images = load_checkpoint(checkpoint)
    examples = [[image] for image in images]
    with quiet():
        return tflite.export(network, examples, folder, "activity", classes=classes)
