# shellcheck shell=bash
# An upgrade is a trial. While it lasts, $PREFIX/fallback points at the release to go back to, and
# the data folder holds a copy of the databases as that release left them.

# Longer than the watchdog's period, and than a camera is given for its first picture.
TRIAL_SECONDS=45
COPY=before-upgrade

service_property() { systemctl show --value --property "$1" "$NAME"; }

offline_cameras() { service_property StatusText | { grep -o 'camera [0-9]* offline' || true; }; }

as_service_user() { runuser -u "$NAME" -- "$@"; }

data_folder() {
    "$1/bin/python" -c '
import sys
from edge_agent.config import DEFAULT_PATH, load_config
from edge_agent.domain.errors import InputError
try:
    print(load_config(DEFAULT_PATH).data_dir)
except InputError as error:
    sys.exit(str(error))'
}

databases_in() { find "$1" -maxdepth 1 -type f \( -name '*.db' -o -name '*.db-wal' \) "${@:2}"; }

check_room_for_copy() {
    local needed free
    needed=$(databases_in "$1" -printf '%k\n' | awk '{ kb += $1 } END { printf "%.0f", kb + 50000 }')
    free=$(df -k --output=avail "$1" | tail -n 1)
    ((free > needed)) ||
        fail "$1: a copy of the index needs $((needed / 1000)) MB free; lower storage.quota_gb"
}

copy_databases() {
    as_service_user mkdir -p "$2"
    databases_in "$1" -print0 | as_service_user xargs -0r cp -p --reflink=auto -t "$2"
    sync -f "$2"
}

# Whether the service becomes ready, lasts without a restart, and loses no camera.
comes_up() {
    local offline_before=$1 invocation second camera
    systemctl restart "$NAME" || return 1
    invocation=$(service_property InvocationID)
    for ((second = 0; second < TRIAL_SECONDS; second++)); do
        sleep 1
        systemctl is-active --quiet "$NAME" || return 1
    done
    [[ $(service_property InvocationID) == "$invocation" ]] || return 1
    while read -r camera; do
        if [[ $offline_before != *"$camera"* ]]; then
            say "With this version, $camera"
            return 1
        fi
    done < <(offline_cameras)
}

show_journal() { journalctl --unit "$NAME" --lines 15 --output cat --no-pager >&2 || true; }

# Each step can be repeated, so a power cut in the middle is made good by the next run.
roll_back() {
    local data=$1
    systemctl stop "$NAME"
    if compgen -G "$data/$COPY/*.db" >/dev/null; then
        rm -f "$data"/*.db "$data"/*.db-wal "$data"/*.db-shm
        copy_databases "$data/$COPY" "$data"
    fi
    activate "$(target_of fallback)"
    rm "$PREFIX/fallback"
    rm -rf "${data:?}/$COPY"
    systemctl start "$NAME" || say "The earlier version does not start either."
}

# Keeps the release that is on trial, or goes back and fails.
conclude_trial() {
    local data=$1 offline_before=$2 tried
    tried=$(target_of current)
    say "Watching ${tried##*/} for $TRIAL_SECONDS s"
    if comes_up "$offline_before"; then
        mv -T "$PREFIX/fallback" "$PREFIX/previous"
        rm -rf "${data:?}/$COPY"
    else
        show_journal
        roll_back "$data"
        fail "${tried##*/} did not come up; rolled back to $(basename "$(target_of current)")"
    fi
}

upgrade() {
    local release=$1 data=$2 offline_before
    offline_before=$(offline_cameras)
    rm -rf "${data:?}/$COPY"
    [[ ! -d $data ]] || check_room_for_copy "$data"
    STOPPED=yes
    systemctl stop "$NAME"
    [[ ! -d $data ]] || copy_databases "$data" "$data/$COPY"
    point fallback "$(target_of current)"
    ON_TRIAL=$data
    activate "$release"
    conclude_trial "$data" "$offline_before"
}

# On any exit: an upgrade that was cut short must not leave the premises unwatched.
leave_watching() {
    if [[ -n ${ON_TRIAL:-} && -L $PREFIX/fallback ]]; then
        roll_back "$ON_TRIAL"
    elif [[ -n ${STOPPED:-} ]]; then
        systemctl start "$NAME" || true
    fi
}
