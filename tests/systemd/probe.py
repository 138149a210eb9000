"""Does, inside the sandbox, what the daemon and libcamera need. Prints what it was refused."""

import ctypes
import errno
import fcntl
import json
import mmap
import multiprocessing
import os
import socket
import tempfile
import termios
import time
from pathlib import Path

NETLINK_KOBJECT_UEVENT = 15


def adjtimex():
    if ctypes.CDLL(None, use_errno=True).adjtimex(ctypes.create_string_buffer(512)) < 0:
        raise OSError(ctypes.get_errno(), "adjtimex")


def shared_memory():
    os.ftruncate(descriptor := os.memfd_create("buffers"), 4096)
    mmap.mmap(descriptor, 4096)
    multiprocessing.Lock()


def late_disk():
    print("waiting for the disk", flush=True)
    while not os.path.ismount("/mnt/usb"):
        time.sleep(0.05)
    Path("/mnt/usb/index.db").touch()


ATTEMPTS = {
    "adjtimex": adjtimex,
    "udev": lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_KOBJECT_UEVENT),
    "ioctl": lambda: fcntl.ioctl(os.pipe()[0], termios.FIONREAD, bytes(4)),
    "shared memory": shared_memory,
    "sysfs": lambda: Path("/sys/devices/system/cpu/online").read_text(),
    "cpuinfo": lambda: Path("/proc/cpuinfo").read_text(),
    "worker": lambda: (os.nice(1), Path("/proc/self/oom_score_adj").write_text("1000")),
    "scratch": tempfile.TemporaryFile,
    "late disk": late_disk,
    "writing elsewhere": lambda: tempfile.TemporaryFile(dir="/var"),  # noqa: SIM115
}

if __name__ == "__main__":
    refused = {}
    for name, attempt in ATTEMPTS.items():
        try:
            attempt()
        except OSError as error:
            refused[name] = errno.errorcode[error.errno]
    print(json.dumps(refused))
