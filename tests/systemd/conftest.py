import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tools.paths import ROOT
from tools.rig.servers import wait_for

NAMESPACES = ["--mount", "--cgroup", "--pid", "--net"]


class Manager:
    """A real systemd, in namespaces of its own, that runs the shipped unit."""

    def __init__(self, units, environment, first):
        self._units, self._environment, self._first = units, environment, first

    def run(self, *command, check=True):
        entered = ["nsenter", "--target", str(self._first), *NAMESPACES, *map(str, command)]
        done = subprocess.run(entered, env=self._environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr + self.messages()
        return done.stdout.strip()

    def systemctl(self, *arguments):
        return self.run("systemctl", "--user", *arguments)

    def property(self, name):
        return self.systemctl("show", "--value", "--property", name, "edge-agent")

    def journal(self, *matches):
        options = "--directory=/run/log/journal", "--output=json"
        lines = self.run("journalctl", *options, *matches, check=False).splitlines()
        return list(map(json.loads, lines))

    def messages(self):
        return "\n".join(str(entry["MESSAGE"]) for entry in self.journal())

    def install(self, name, *arguments, more=""):
        """The unit as shipped, but with this checkout's program and without the device's user."""
        shutil.copy(ROOT / "systemd" / "edge-agent.service", self._units / f"{name}.service")
        (self._units / f"{name}.service.d").mkdir()
        command = " ".join(f'"{word}"' for word in (sys.executable, *arguments))
        (self._units / f"{name}.service.d" / "test.conf").write_text(
            f"[Unit]\nConditionPathExists=\n[Service]\nExecStart=\nExecStart={command}\n"
            f"WorkingDirectory={ROOT}\nUser=\nGroup=\nSupplementaryGroups=\n"
            f'BindReadOnlyPaths="{ROOT}" "{sys.prefix}"\n'
            f"ProtectHome=read-only\nRemoveIPC=no\n{more}\n"
        )
        self.systemctl("daemon-reload")


@pytest.fixture(scope="module")
def manager(needs, tmp_path_factory):
    needs("systemctl", "journalctl", "unshare", "nsenter")
    pytest.importorskip("systemd.daemon")
    mounts = [one.mountpoint for one in psutil.disk_partitions(all=True) if one.fstype == "cgroup2"]
    if os.geteuid() or not mounts or not os.access(mounts[0], os.W_OK):
        pytest.skip("needs root and a writable cgroup2 hierarchy")
    if subprocess.run(["unshare", *NAMESPACES, "--fork", "true"]).returncode:
        pytest.skip("needs namespaces")
    units = tmp_path_factory.mktemp("units")
    (units / "basic.target").write_text("[Unit]\nDefaultDependencies=no\n")
    environment = {"PATH": os.environ["PATH"], "SYSTEMD_UNIT_PATH": str(units)}
    environment |= {"HOME": "/run/manager", "XDG_RUNTIME_DIR": "/run/manager"}
    (group := Path(mounts[0]) / f"edge-agent-test-{os.getpid()}").mkdir()
    join = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]
    unshare = ["unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc"]
    script = Path(__file__).with_name("manager.sh")
    process = subprocess.Popen([*join, *unshare, "bash", script], env=environment)
    try:
        first = wait_for(psutil.Process(process.pid).children)[0].pid
        wait_for(Path(f"/proc/{first}/root/run/manager/systemd/private").exists)
        yield (running := Manager(units, environment, first))
        running.run("systemctl", "--user", "stop", "*.service", check=False)
    finally:
        process.kill()
        process.wait()
        wait_for(lambda: "populated 0" in (group / "cgroup.events").read_text())
        for folder, _, _ in os.walk(group, topdown=False):
            Path(folder).rmdir()
