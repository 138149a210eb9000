import numpy as np
import pytest

from edge_agent.domain.errors import InputError
from edge_agent.keyframes.files import feature_keyframes


def read(path):
    return feature_keyframes(path, "auto", {}, lambda _: None)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, ">f4"])
def test_any_real_type_is_read(tmp_path, dtype):
    np.save(tmp_path / "f.npy", np.asfortranarray(np.repeat([[0, 9], [200, 0]], 9, 0), dtype))
    assert read(tmp_path / "f.npy") == [0, 9]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.array([[0, 1], [np.nan, 1]]), "frame 1 has a NaN"),
        (np.array([[np.inf]]), "frame 0 has a NaN, infinite"),
        (np.zeros(5), "frames x dimensions"),
        (np.zeros((0, 4)), "frames x dimensions"),
        (np.array([["a"]]), "real numbers"),
        (np.array([[{}]]), "not a whole .npy"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, table, cause):
    np.save(tmp_path / "f.npy", table)
    with pytest.raises(InputError, match=f"f.npy: .*{cause}"):
        read(tmp_path / "f.npy")


@pytest.mark.parametrize("length", [0, 5, 40, 200])
def test_a_file_cut_short_is_refused(tmp_path, length):
    path = tmp_path / "f.npy"
    np.save(path, np.zeros((50, 4)))
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="not a whole"):
        read(path)
