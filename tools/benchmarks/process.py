"""What a command costs."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

EDGE_AGENT = (sys.executable, "-m", "edge_agent")


class Cost(NamedTuple):
    cpu_seconds: float
    """Of the process and all its children."""
    wall_seconds: float
    peak_mb: float


def measure(command: Sequence[object]) -> Cost:
    began = time.monotonic()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed: {errors.decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss / 977)
