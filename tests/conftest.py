import subprocess
import sys

import pytest
from hypothesis import settings

from tools.paths import DATA

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public footage and photographs."""
    if not DATA.is_dir():
        pytest.skip("needs the public data sets; see docs/training.md")
    return DATA


@pytest.fixture(scope="session")
def cli():
    """Run `edge-agent` with these arguments, as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "edge_agent", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)

    return run
