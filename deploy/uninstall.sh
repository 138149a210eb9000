#!/bin/bash
# Removes edge-agent. See docs/install.md.
set -euo pipefail

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$(realpath "$0")")/lib/common.sh"

main() {
    case $* in
    '' | --purge) ;;
    -h | --help)
        echo "Usage: sudo ${0##*/} [--purge]"
        echo "Settings, secrets and recordings stay, unless --purge is given."
        exit
        ;;
    *) refuse "$*: the only option is --purge" ;;
    esac
    take_charge
    local unit
    for unit in "$UNITS/$NAME"{,-first-boot,-bootstrap}.service; do
        [[ -e $unit ]] || continue
        if booted; then systemctl stop "${unit##*/}"; fi
        systemctl disable --quiet "${unit##*/}"
        rm "$unit"
    done
    rm -rf "$PREFIX" "$JOURNAL_LIMITS" "/usr/local/bin/$NAME" "/usr/local/sbin/$NAME"-{,un}install
    if [[ $* == --purge ]]; then
        purge
    else
        say "Removed. The settings in $SETTINGS and the recordings are still there."
    fi
    if booted; then systemctl daemon-reload; fi
}

purge() {
    if [[ -e $BROKER_SETTINGS ]]; then
        rm -f "$BROKER_SETTINGS" "$BROKER_PASSWORDS"
        if booted; then systemctl try-restart mosquitto; fi
    fi
    rm -rf "$SETTINGS" "$STATE" "$UNITS/$NAME.service.d"
    if getent passwd "$NAME" >/dev/null; then userdel "$NAME"; fi
    if getent group "$NAME" >/dev/null; then groupdel "$NAME"; fi
    say "Removed, with $SETTINGS and $STATE. A data folder anywhere else is still there."
}

main "$@"
