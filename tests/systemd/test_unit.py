import json
import re
import subprocess
from pathlib import Path

from tools.paths import ROOT
from tools.rig.servers import wait_for

UNIT = ROOT / "systemd" / "edge-agent.service"
CONFIG = 'data_dir = "data"\n[[cameras]]\nsource = "/dev/v4l/by-path/unplugged"\n'


def test_the_sandbox_scores_three_or_less(needs):
    needs("systemd-analyze")
    command = ["systemd-analyze", "security", "--offline=true", UNIT]
    verdict = subprocess.run(command, capture_output=True, text=True).stdout
    assert float(re.search(r"exposure level for edge-agent.service: ([\d.]+)", verdict)[1]) <= 3


def test_ready_reload_watchdog_and_stop(manager):
    def configure(text):
        manager.run("sh", "-c", 'printf %s "$0" >/mnt/config.toml', text)

    def logged(words):
        return wait_for(lambda: [e for e in manager.journal() if words in str(e["MESSAGE"])])[0]

    configure(CONFIG)
    daemon = "-m", "edge_agent", "run", "--config", "/mnt/config.toml"
    manager.install("edge-agent", *daemon, more="RestartSec=0\nWatchdogSec=8")
    manager.systemctl("start", "edge-agent")
    first = manager.property("MainPID")
    wait_for(lambda: manager.property("StatusText").startswith("Disarmed"))
    entry = logged("camera 0: no such device")
    assert (entry["CAMERA"], entry["PRIORITY"]) == ("0", "4")
    assert entry["MESSAGE"].startswith("camera 0")
    assert entry["SYSLOG_IDENTIFIER"] == "edge-agent"

    for text, words in (("colour = 1", "old settings are still in use"), (CONFIG, "reloaded")):
        configure(text)
        manager.systemctl("reload", "edge-agent")
        logged(words)
    assert manager.property("MainPID") == first

    manager.run("kill", "-STOP", first)
    logged("Watchdog timeout")
    wait_for(lambda: manager.property("NRestarts") == "1", 120)
    wait_for(lambda: manager.property("ActiveState") == "active", 120)
    assert manager.property("MainPID") != first

    manager.systemctl("stop", "edge-agent")
    assert (manager.property("Result"), manager.property("ExecMainStatus")) == ("success", "0")
    logged("stopping")


def test_the_sandbox_allows_what_cameras_the_clock_and_a_late_disk_need(manager):
    manager.run("mkdir", "/mnt/usb")
    manager.install("probe", Path(__file__).with_name("probe.py"), more="Type=exec\nRestart=no")
    manager.systemctl("start", "probe")
    wait_for(lambda: "waiting for the disk" in manager.messages())
    manager.run("mount", "-t", "tmpfs", "tmpfs", "/mnt/usb")
    refused = wait_for(lambda: re.search(r"^\{.*\}$", manager.messages(), re.MULTILINE))
    assert json.loads(refused[0]) == {"writing elsewhere": "EROFS"}
    assert manager.run("ls", "/mnt/usb") == "index.db"
