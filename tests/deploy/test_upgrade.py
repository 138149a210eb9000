"""The upgrade's decisions, with a stand-in for systemd. deploy/check uses a real one."""

import subprocess

import pytest

from tools.paths import ROOT

SCRIPT = """
set -euo pipefail
for part in common system release trial; do source "$LIB/$part.sh"; done
PREFIX=$PWD UNITS=$PWD/units TRIAL_SECONDS=2
sleep() { :; }
sync() { :; }
journalctl() { :; }
as_service_user() { "$@"; }
systemctl() {
    local release=$(basename "$(readlink current)")
    case $1-$release in
    stop-*) rm -f running ;;
    start-old) echo old >running ;;
    restart-new)
        echo new >running; echo converted | tee data/index.db data/index.db-wal >/dev/null
        [[ $FAULT != killed ]] || kill -KILL $$
        [[ $FAULT != interrupted ]] || kill -TERM $$
        [[ $FAULT != "not ready" ]] ;;
    is-active-new) [[ $FAULT != dies ]] ;;
    show-*) case $4-$FAULT-$release in
        InvocationID-restarts-new) echo x >>invocations; wc -l invocations ;;
        StatusText-blind-new | StatusText-unplugged-*) echo "Armed; camera 1 offline" ;;
        esac ;;
    esac
}
trap leave_watching EXIT
"""


@pytest.fixture
def device(tmp_path):
    for release in ("old", "new"):
        (units := tmp_path / release / "share/edge-agent/systemd").mkdir(parents=True)
        (units / "edge-agent.service").write_text(release)
    (tmp_path / "current").symlink_to(tmp_path / "old")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "index.db").write_text("as it was\n")

    def run(fault, action='upgrade "$PWD/new" "$PWD/data"'):
        values = {"LIB": ROOT / "deploy" / "lib", "FAULT": fault, "PATH": "/usr/bin:/bin"}
        done = subprocess.run(["bash", "-c", SCRIPT + action], cwd=tmp_path, env=values)
        release = (tmp_path / "current").resolve().name
        assert (tmp_path / "units" / "edge-agent.service").read_text() == release
        assert (tmp_path / "running").read_text().strip() == release
        files = {p.name: p.is_file() and p.read_text().strip() for p in tmp_path.glob("data/*")}
        return done.returncode == 0, release, files

    return run


@pytest.mark.parametrize("fault", ["none", "unplugged"])
def test_a_release_that_lasts_is_kept_even_if_a_camera_was_down_before(device, fault):
    assert device(fault) == (True, "new", {"index.db": "converted", "index.db-wal": "converted"})


@pytest.mark.parametrize("fault", ["not ready", "dies", "restarts", "blind", "interrupted"])
def test_any_other_is_rolled_back_with_its_unit_and_the_index(device, fault):
    assert device(fault) == (False, "old", {"index.db": "as it was"})


def test_after_a_power_cut_the_next_run_can_still_roll_back(device):
    assert device("killed")[1] == "new"
    assert device("dies", 'conclude_trial "$PWD/data" ""') == (
        False,
        "old",
        {"index.db": "as it was"},
    )
