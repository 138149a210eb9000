#!/bin/bash
# Boots a clean Debian root under its own systemd, and runs scenario.sh in it. Needs root and
# debootstrap. Services get a network with nothing but loopback; only the installer can download.
#
#   sudo DEBIAN_MIRROR=... deploy/check/clean-root.sh trixie|bookworm WORK-FOLDER
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/../..")

boot() {
    local root=$1 node
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount --bind -o ro "$root/proc/sys" "$root/proc/sys"
    mount -t sysfs -o ro sysfs "$root/sys"
    mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
    mount -t tmpfs -o mode=755 tmpfs "$root/run"
    mount -t tmpfs -o mode=755 tmpfs "$root/dev"
    for node in null zero full random urandom tty; do cp -a "/dev/$node" "$root/dev"; done
    cd "$root"
    pivot_root . mnt
    umount --lazy /mnt
    mount --make-rshared /
    exec env -i container=clean-root setpriv \
        --bounding-set -sys_time,-sys_module,-sys_rawio,-audit_control,-audit_read,-syslog \
        /lib/systemd/systemd --unit=basic.target
}

if [[ ${1:-} == --boot ]]; then boot "$2"; fi

suite=${1:?name trixie or bookworm}
mkdir -p "${2:?name a work folder}"
base=$(realpath "$2")/$suite
root=$base-run
[[ -x $base/lib/systemd/systemd && ! -d $base/debootstrap ]] ||
    unshare --mount debootstrap --variant=minbase --include=systemd,ca-certificates \
        "$suite" "$base" "${DEBIAN_MIRROR:?set it as in your apt sources}"
rm -rf --one-file-system "$root"
cp -a "$base" "$root"
cp -L /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
mkdir "$root/src"
git -C "$CHECKOUT" ls-files -z --cached --others --exclude-standard -- \
    pyproject.toml README.md edge_agent models deploy systemd docs |
    tar -C "$CHECKOUT" --null -T - -c | tar -C "$root/src" -x

group=$(findmnt -nt cgroup2 -o TARGET | head -n 1)/edge-agent-check-$$
mkdir "$group"
(
    echo "$BASHPID" >"$group/cgroup.procs"
    exec unshare --mount --cgroup --pid --net --uts --ipc --fork --kill-child "$0" --boot "$root"
) &
container=$!
disown

finish() {
    kill -KILL "$container" || true
    while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.2; done
    find "$group" -depth -type d -exec rmdir {} +
}
trap finish EXIT

until init=$(pgrep -P "$container") && [[ -S /proc/$init/root/run/systemd/private ]]; do
    kill -0 "$container"
    sleep 0.5
done
nsenter --target "$init" --mount --pid --uts --ipc env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin \
    LANG=C.UTF-8 PIP_CERT=/etc/host-certificates.crt PIP_COMPILE="${PIP_COMPILE:-true}" \
    bash /src/deploy/check/scenario.sh
