#!/bin/bash
# A device's life, from installing to removing. clean-root.sh runs this inside its root.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl -n 30 --no-pager -o cat' ERR
[[ $(</run/systemd/container) == clean-root ]]

export DEBIAN_FRONTEND=noninteractive
DATA=/mnt/usb/edge-agent
PASSWORD="p@ss #1 \$HOME \"it's\""

step() { echo "== $*"; }
property() { systemctl show --value --property "$1" edge-agent; }
agent() { nsenter --target 1 --net edge-agent "$@"; }
python() { /opt/edge-agent/current/bin/python "$@"; }
eventually() { for _ in {1..300}; do "$@" && return || sleep 1; done && false; }
stored() { agent status --json | python -c 'import json, sys; sys.exit("disk" in json.load(sys.stdin)["problems"])'; }
checked() { grep -qs '^Failed:' /boot/firmware/edge-agent-doctor.txt; }
index_format() {
    runuser -u edge-agent -- python3 -c \
        "import sqlite3; print(*sqlite3.connect('$DATA/index.db').execute('PRAGMA user_version').fetchone())"
}

# A copy of the checkout with another version number and one more step in the index's format.
next_version() {
    cp -r "$1" "/src-$2"
    sed -i "s/^__version__ = .*/__version__ = \"$2\"/" "/src-$2/edge_agent/__init__.py"
    echo "INDEX = (*INDEX, 'CREATE TABLE \"from $2\" (x)')" >>"/src-$2/edge_agent/store/schema.py"
}

step "Install from a checkout"
mkdir -p /boot/firmware /mnt/usb
echo 'console=tty1 rootwait' >/boot/firmware/cmdline.txt
/src/deploy/install.sh --mosquitto
release=$(readlink /opt/edge-agent/current)
[[ $(</boot/firmware/cmdline.txt) == 'console=tty1 rootwait cgroup_enable=memory' ]]

step "First boot, with the data disk not yet mounted"
echo 'tmpfs /mnt/usb tmpfs noauto 0 0' >>/etc/fstab
python -c '
import numpy, pathlib
from edge_agent.media.encoding import video_writer
with video_writer(pathlib.Path("/srv/clip.mp4"), (320, 240), 5) as video:
    for _ in range(10):
        video.write(numpy.full((240, 320, 3), 120, numpy.uint8))'
cat >/boot/firmware/edge-agent.toml <<END
device = "porch"
timezone = "europe/paris"
data_dir = "$DATA"
cameras = [{source = "/srv/clip.mp4"}]
mqtt = {username = "edge-agent"}
[secrets]
WEB_PASSWORD = '''$PASSWORD'''
END
systemctl start edge-agent-first-boot
eventually checked
cat /boot/firmware/edge-agent-doctor.txt
grep -q '^ok *broker' /boot/firmware/edge-agent-doctor.txt
grep -q '^FAILED *disk' /boot/firmware/edge-agent-doctor.txt
grep -r 'p@ss' /boot/firmware /etc/edge-agent/config.toml && false
[[ $(runuser -u edge-agent -- cat /etc/edge-agent/secrets/WEB_PASSWORD) == "$PASSWORD" ]]
[[ $(ps -o user:20= -p "$(property MainPID)") == edge-agent ]]

step "The disk arrives, and the sandboxed service takes it"
mount /mnt/usb
install -d -o edge-agent -g edge-agent "$DATA"
eventually test -e "$DATA/alerts.db"
eventually stored
agent arm
journalctl --sync
journalctl -u edge-agent ARMED=armed SOURCE='command line' | grep 'armed by'

step "Install again: nothing changes, and the service is not interrupted"
invocation=$(property InvocationID) broker_password=$(</etc/edge-agent/secrets/MQTT_PASSWORD)
/src/deploy/install.sh --mosquitto
[[ $(readlink /opt/edge-agent/current) == "$release" && $(property InvocationID) == "$invocation" ]]
[[ $(</etc/edge-agent/secrets/MQTT_PASSWORD) == "$broker_password" ]]
[[ $(</boot/firmware/cmdline.txt) == 'console=tty1 rootwait cgroup_enable=memory' ]]

step "With no source named, the installed release repairs itself"
truncate -s 100 /opt/edge-agent/current/lib/*/site-packages/edge_agent/models/detector/model.tflite
agent doctor && false
edge-agent-install
[[ $(readlink /opt/edge-agent/current) == "$release" && $(property InvocationID) != "$invocation" ]]

step "cloud-init finds vendor-data on the boot partition, and installs the wheel beside it"
apt-get -qq install --no-install-recommends cloud-init git >/dev/null
cat >/etc/cloud/cloud.cfg.d/99_check.cfg <<END
datasource_list: [NoCloud, None]
datasource: {NoCloud: {seedfrom: "file:///boot/firmware/"}}
network: {config: disabled}
cloud_init_modules: [write_files]
growpart: {mode: "off"}
resize_rootfs: false
END
printf 'dsmode: local\ninstance_id: check\n' >/boot/firmware/meta-data
printf '#cloud-config\nruncmd: ["true"]\n' >/boot/firmware/user-data
cp /src/deploy/cloud-init/vendor-data /boot/firmware
python3 -m pip wheel --quiet --no-deps --wheel-dir /boot/firmware /src
nsenter --target 1 --net sh -c 'cloud-init init --local; cloud-init modules --mode final' || true
eventually grep -s 'is installed' /boot/firmware/edge-agent-install.txt
eventually test ! -e /usr/local/sbin/edge-agent-bootstrap

step "Upgrade from a git tag"
format=$(index_format) settings=$(sha256sum /etc/edge-agent/config.toml)
next_version /src 9.1
git -C /src-9.1 init -qb main
git -C /src-9.1 add .
git -C /src-9.1 -c user.name=check -c user.email=check@localhost commit -qm 9.1
git -C /src-9.1 tag v9.1
edge-agent-install git+file:///src-9.1@main && false
edge-agent-install git+file:///src-9.1@v9.1
agent status | grep -zP 'edge-agent 9\.1\nState +armed' >/dev/null
(($(index_format) == format + 1))

step "An upgrade, from a wheel, that converts the index and then dies is rolled back"
next_version /src-9.1 9.2
sed -i 's/^\( *\)self._keep_time()$/\1raise RuntimeError("a bad release")/' \
    /src-9.2/edge_agent/daemon/supervisor.py
python3 -m pip wheel --quiet --no-deps --wheel-dir /srv /src-9.2
edge-agent-install /srv/edge_agent-9.2-*.whl && false
journalctl -u edge-agent | grep 'a bad release' >/dev/null
agent status | grep -zP 'edge-agent 9\.1\nState +armed' >/dev/null
(($(index_format) == format + 1))
[[ $(sha256sum /etc/edge-agent/config.toml) == "$settings" ]]
[[ $(find /opt/edge-agent/releases -mindepth 1 -maxdepth 1 | wc -l) == 2 ]]

step "Back up, lose everything, and restore"
agent backup /srv/porch.zip --secrets
systemctl stop edge-agent
rm -r "$DATA" /etc/edge-agent/config.toml /etc/edge-agent/secrets/*
agent restore /srv/porch.zip
systemctl is-active edge-agent
agent arm
agent doctor
[[ -z $(find "$DATA" ! -user edge-agent) ]]

step "A daemon that is started with sudo leaves nothing of root's"
systemctl stop edge-agent
rm "$DATA"/*.db*
nsenter --target 1 --net edge-agent run &
eventually test -e "$DATA/alerts.db"
eventually stored
kill $! && wait $!
[[ -z $(find "$DATA" ! -user edge-agent) ]]

step "Uninstall, then purge"
edge-agent-uninstall
[[ ! -e /opt/edge-agent && ! -L /usr/local/bin/edge-agent && -e /etc/edge-agent/config.toml ]]
/src/deploy/uninstall.sh --purge
[[ -z $(find /etc /opt /usr/local /var/lib -name 'edge-agent*') ]]
getent passwd edge-agent && false
echo "All steps passed."
