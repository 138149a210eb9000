# shellcheck shell=bash disable=SC2034
# Where things live, for the installer and the uninstaller.

NAME=edge-agent
PREFIX=/opt/edge-agent
SETTINGS=/etc/edge-agent
STATE=/var/lib/edge-agent
UNITS=/etc/systemd/system
JOURNAL_LIMITS=/etc/systemd/journald.conf.d/edge-agent.conf
BROKER_SETTINGS=/etc/mosquitto/conf.d/edge-agent.conf
BROKER_PASSWORDS=/etc/mosquitto/edge-agent.passwords
SHARE=share/edge-agent

say() { printf '%s\n' "$*" >&2 || true; }

# Bad input: nothing has been changed.
refuse() {
    say "${0##*/}: $*"
    exit 2
}

fail() {
    say "${0##*/}: $*"
    exit 1
}

# False while an image is being built.
booted() { [[ -d /run/systemd/system ]]; }

take_charge() {
    ((EUID == 0)) || refuse "run this with sudo"
    umask 022
    cd /
    mkdir -p "$PREFIX/releases"
    exec 9>"$PREFIX/lock"
    flock -n 9 || refuse "another installation is in progress"
}

# Copies a file unless it is there already, and succeeds only if it did.
put() {
    ! cmp -s "$1" "$2" || return 1
    install -D -m 644 "$1" "$2" || fail "$2 cannot be written"
}
