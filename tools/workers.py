"""Data-parallel training on one machine. Forked workers share the pictures in memory."""

import os
import tempfile
from collections.abc import Callable

import torch
from torch import distributed, nn
from torch.multiprocessing.spawn import start_processes


def run_workers(train: Callable[[int], None], count: int) -> None:
    """Call `train` with each worker's number. If one fails, the others are stopped."""

    def joined(worker: int, folder: str) -> None:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        distributed.init_process_group(
            "gloo", f"file://{folder}/workers", world_size=count, rank=worker
        )
        train(worker)
        distributed.destroy_process_group()

    with tempfile.TemporaryDirectory() as folder:
        start_processes(joined, (folder,), count, start_method="fork")


def add_up_gradients(network: nn.Module) -> None:
    """Give every worker the sum of all their gradients."""
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    total = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(total)
    for gradient, part in zip(gradients, total.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(part.view_as(gradient))
