#!/bin/bash
# The first process of new namespaces: a journal and a systemd user instance, with a /run of their own.
set -eu
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /mnt
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /
mkdir -p /run/systemd/system /run/systemd/journald.conf.d /run/manager
printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\nForwardToWall=no\n' \
    >/run/systemd/journald.conf.d/test.conf
ln -s /run/manager/systemd/inaccessible /run/systemd # where root's instance looks for it
mkdir /sys/fs/cgroup/manager
/lib/systemd/systemd-journald &
until [[ -S /run/systemd/journal/stdout ]]; do sleep 0.05; done
(
    echo "$BASHPID" >/sys/fs/cgroup/manager/cgroup.procs
    exec /lib/systemd/systemd --user --unit=basic.target --log-target=journal
) &
wait
