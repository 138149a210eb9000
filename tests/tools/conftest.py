import pytest

from tools.command import run


@pytest.fixture
def tool(capsys):
    """Run a tool's `main` with a command line. Gives its exit status, output and errors."""

    def call(main, *arguments):
        with pytest.raises(SystemExit) as end:
            run(main, list(map(str, arguments)))
        return end.value.code, *capsys.readouterr()

    return call
