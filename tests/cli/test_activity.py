"""A run with a trained model is in tests/tools/activity."""

import pytest


@pytest.mark.parametrize(
    ("options", "cause"), [([], "manifest.json"), (["--significant", "nan"], "--significant")]
)
def test_bad_input_exits_with_one_line_and_writes_nothing(cli, tmp_path, options, cause):
    result = cli("activity", "a.mp4", "--model", tmp_path, "--out", tmp_path / "out", *options)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()
