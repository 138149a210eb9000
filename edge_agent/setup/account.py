"""Root works in a data folder as the service's user, so that it leaves nothing of its own there."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_agent.config import load_config
from edge_agent.setup.installation import is_installed

USER = "edge-agent"


def service_user(path: Path, folder: Path) -> pwd.struct_passwd | None:
    """The service's user, if this configuration file or this data folder is the service's."""
    with suppress(KeyError, OSError):
        user = pwd.getpwnam(USER)
        if is_installed(path) or folder.stat().st_uid == user.pw_uid:
            return user
    return None


@contextmanager
def acting_as(user: pwd.struct_passwd | None) -> Iterator[None]:
    if user is None or os.geteuid() != 0:
        yield
        return
    group, groups = os.getegid(), os.getgroups()
    os.initgroups(user.pw_name, user.pw_gid)
    os.setegid(user.pw_gid)
    os.seteuid(user.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def give_up_root(path: Path) -> None:
    """For a daemon that was started by hand, with sudo."""
    if os.geteuid() == 0 and (user := service_user(path, load_config(path).data_dir)):
        os.initgroups(user.pw_name, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)


def make_data_folder(folder: Path, user: pwd.struct_passwd | None) -> None:
    """The service's user cannot make one at the top of a new disk."""
    if not folder.exists():
        folder.mkdir(mode=0o750, parents=True)
        if user:
            os.chown(folder, user.pw_uid, user.pw_gid)
