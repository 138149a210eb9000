# shellcheck shell=bash
# What edge-agent needs from the operating system.

apt_get() { DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=600 "$@"; }

has_package() { [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

need_packages() {
    local package missing=()
    for package; do
        has_package "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    apt_get update
    apt_get install --no-install-recommends "${missing[@]}"
}

# Only Raspberry Pi OS has the libraries for a camera on the ribbon connector.
need_release_packages() {
    local lists=("$1/packages/debian.txt") packages
    ! has_package raspberrypi-sys-mods || lists+=("$1/packages/raspberry-pi.txt")
    mapfile -t packages < <(cat "${lists[@]}")
    need_packages "${packages[@]}"
}

# Members of the group may read the settings and ask the daemon, but not read the secrets.
make_user_and_folders() {
    getent passwd "$NAME" >/dev/null ||
        useradd --system --user-group --home-dir "$STATE" --shell /usr/sbin/nologin "$NAME"
    usermod --append --groups video "$NAME"
    install -d -m 750 -o root -g "$NAME" "$SETTINGS"
    install -d -m 700 -o "$NAME" -g root "$SETTINGS/secrets"
    install -d -m 750 -o "$NAME" -g "$NAME" "$STATE"
    chown -R "$NAME" "$SETTINGS/secrets"
    chown -R "$NAME:$NAME" "$STATE"
}

bound_journal() {
    if put "$1/journald.conf" "$JOURNAL_LIMITS" && booted; then
        systemctl restart systemd-journald
    fi
}

# Raspberry Pi OS starts with the memory controller off, and MemoryMax then does nothing.
enable_memory_ceiling() {
    if [[ -e $1 ]] && ! grep -qw cgroup_enable=memory "$1"; then
        sed -i '1s/[[:space:]]*$/ cgroup_enable=memory/' "$1"
        sync "$1"
        say "The service's memory ceiling applies from the next boot."
    fi
}

# The broker always takes the password that edge-agent has, so this also repairs a mismatch.
set_up_broker() {
    local secret=$SETTINGS/secrets/MQTT_PASSWORD
    need_packages mosquitto
    (
        umask 077
        [[ -s $secret ]] || python3 -c 'import secrets; print(secrets.token_urlsafe(18))' >"$secret"
        printf '%s:%s\n' "$NAME" "$(head -n 1 "$secret" | tr -d '\r')" >"$SCRATCH/password"
        mosquitto_passwd -U "$SCRATCH/password"
        [[ ! -e $BROKER_PASSWORDS ]] || sed "/^$NAME:/d" "$BROKER_PASSWORDS" >>"$SCRATCH/password"
    )
    chown "$NAME" "$secret"
    install -m 600 -o mosquitto -g mosquitto "$SCRATCH/password" "$BROKER_PASSWORDS"
    put "$1/mosquitto.conf" "$BROKER_SETTINGS" || true
    systemctl enable --quiet mosquitto
    systemctl restart mosquitto
    say "Mosquitto listens on port 1883 for the user $NAME, whose password is in $secret."
}
