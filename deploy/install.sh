#!/bin/bash
# Installs, repairs or upgrades edge-agent. See docs/install.md.
set -euo pipefail
shopt -s inherit_errexit

HERE=$(dirname "$(realpath "$0")")
# shellcheck source-path=SCRIPTDIR
{
    source "$HERE/lib/common.sh"
    source "$HERE/lib/system.sh"
    source "$HERE/lib/release.sh"
    source "$HERE/lib/trial.sh"
}

usage() {
    cat <<END
Usage: sudo ${0##*/} [--mosquitto] [SOURCE]

SOURCE is a checkout, a wheel, or git+ADDRESS@TAG (or @COMMIT). By default it is the
checkout or the installed release that holds this script. An upgrade that does not come up
is rolled back.

  --mosquitto  Also run an MQTT broker here, with a generated password.
END
}

read_arguments() {
    local argument
    BROKER='' SOURCE=''
    for argument; do
        case $argument in
        -h | --help) usage && exit ;;
        --mosquitto) BROKER=yes ;;
        -*) refuse "$argument: unknown option; see --help" ;;
        *)
            [[ -z $SOURCE ]] || refuse "name one source only"
            SOURCE=$argument
            ;;
        esac
    done
    [[ -n $SOURCE ]] || SOURCE=$(compgen -G "${HERE%"/$SHARE/deploy"}/*.whl" || dirname "$HERE")
    check_source "$SOURCE"
    [[ $SOURCE == git+* ]] || SOURCE=$(realpath "$SOURCE")
}

check_system() {
    CODENAME=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    [[ -e $HERE/pins/$CODENAME.txt ]] ||
        refuse "this needs Raspberry Pi OS or Debian, Trixie or Bookworm"
    [[ $(getconf LONG_BIT) == 64 ]] || refuse "this needs the 64-bit Raspberry Pi OS"
    [[ -z $BROKER ]] || booted ||
        refuse "--mosquitto needs a running system, since an image must hold no password"
}

finish() {
    trap '' INT TERM
    leave_watching
    rm -rf "$SCRATCH"
    [[ -L $PREFIX/fallback ]] || remove_unused_releases
}

finish_interrupted_upgrade() {
    local data
    [[ -L $PREFIX/fallback ]] || return 0
    say "The last upgrade was interrupted."
    data=$(data_folder "$PREFIX/fallback")
    conclude_trial "$data" "$(offline_cameras)"
}

put_in_service() {
    local release=$1 current data
    current=$(target_of current)
    if ! booted || [[ ! -e $SETTINGS/config.toml ]]; then
        activate "$release"
    elif [[ -z $current || $current == "$release" ]]; then
        activate "$release"
        systemctl "${START:-start}" "$NAME" || { show_journal && fail "the service does not start"; }
    else
        # After an upgrade of the operating system, only the new release can run.
        [[ $current == *"-$CODENAME" ]] || current=$release
        data=$(data_folder "$current") || fail "correct the configuration first"
        upgrade "$release" "$data"
    fi
}

main() {
    local wheel files release
    read_arguments "$@"
    check_system
    take_charge
    SCRATCH=$PREFIX/scratch # /tmp may be in memory, of which a Pi has little
    rm -rf "$SCRATCH" && mkdir "$SCRATCH"
    export PATH=/usr/sbin:/usr/bin TMPDIR=$SCRATCH PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
    trap '' HUP PIPE # a dropped SSH connection does not stop it
    trap finish EXIT

    finish_interrupted_upgrade
    need_packages python3-pip python3-venv
    fetch_wheel "$SOURCE"
    wheel=$(echo "$SCRATCH"/edge_agent-*.whl)
    files=$(echo "$SCRATCH"/unpacked/*.data/data/"$SHARE"/deploy)
    release=$(release_of "$wheel" "$CODENAME")
    need_release_packages "$files"
    make_user_and_folders
    build_release "$release" "$wheel" "$files/pins/$CODENAME.txt"
    bound_journal "$files"
    enable_memory_ceiling /boot/firmware/cmdline.txt
    [[ -z $BROKER ]] || set_up_broker "$files"
    link_commands
    put_in_service "$release"
    say "edge-agent ${release##*/} is installed."
    [[ -e $SETTINGS/config.toml ]] || say "Next: sudo edge-agent init"
}

main "$@"
