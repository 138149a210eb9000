# shellcheck shell=bash
# A release is a virtual environment, named after the wheel that it holds and the system it is for.

check_source() {
    case $1 in
    git+*)
        [[ $1 =~ ^git\+[a-z]+://[^/]*/[^@]+@[^@]+$ ]] ||
            refuse "a git address must end in @TAG or @COMMIT"
        ;;
    *://*) refuse "an address must start with git+ and end in @TAG or @COMMIT" ;;
    *.whl)
        [[ -f $1 ]] || refuse "$1: no such file"
        [[ ${1##*/} == edge_agent-*-py3-none-any.whl ]] ||
            refuse "$1: a wheel must keep its name, edge_agent-VERSION-py3-none-any.whl"
        ;;
    *)
        grep -qsx 'name = "edge-agent".\?' "$1/pyproject.toml" ||
            refuse "$1: not a checkout of edge-agent; name one, a wheel or a git address"
        ;;
    esac
}

refuse_branch() {
    local address=${1#git+} branches
    branches=$(GIT_TERMINAL_PROMPT=0 git ls-remote --heads "${address%@*}" "refs/heads/${1##*@}")
    [[ -z $branches && ${1##*@} != HEAD ]] || refuse "${1##*@} is a branch; name a tag or a commit"
}

# Leaves the wheel in $SCRATCH, and its content in $SCRATCH/unpacked.
fetch_wheel() {
    if [[ $1 == git+* ]]; then
        need_packages git
        refuse_branch "$1"
    fi
    if [[ -f $1 ]]; then
        cp "$1" "$SCRATCH"
    else
        python3 -m pip wheel --quiet --no-input --no-deps --wheel-dir "$SCRATCH" "$1"
    fi
    python3 -m zipfile -e "$SCRATCH"/edge_agent-*.whl "$SCRATCH/unpacked" 2>/dev/null ||
        refuse "the wheel is damaged, or is not edge-agent's; copy or build it again"
}

release_of() {
    local version
    version=$(basename "$1" | cut -d- -f2)
    echo "$PREFIX/releases/$version-$(sha256sum <"$1" | cut -c-8)-$2"
}

loads() { "$1/bin/python" "$1/$SHARE/deploy/self_test.py"; }

# apt's picamera2 and systemd bindings show through, and the pins keep NumPy as they need it.
# A damaged release may be in use, so it is written over and never removed.
build_release() {
    local release=$1 wheel=$2 pins=$3 options=()
    if [[ ! -e $release/complete ]]; then
        say "Installing ${release##*/}"
        rm -rf "$release"
    elif loads "$release" 2>/dev/null; then
        return
    else
        say "Repairing ${release##*/}"
        options=(--force-reinstall)
        # shellcheck disable=SC2034
        START=restart
    fi
    python3 -m venv --system-site-packages --without-pip "$release"
    "$release/bin/python" -m pip install --quiet --no-input --no-warn-conflicts "${options[@]}" \
        --only-binary :all: --constraint "$pins" "$wheel"
    loads "$release" || fail "${release##*/} cannot be loaded"
    cp "$wheel" "$release"
    sync -f "$release"
    touch "$release/complete"
}

# Makes a link under $PREFIX point at a release, in one step.
point() {
    ln -sfn "$2" "$PREFIX/.$1"
    mv -T "$PREFIX/.$1" "$PREFIX/$1"
    sync -f "$PREFIX"
}

target_of() { readlink "$PREFIX/$1" || true; }

activate() {
    local unit
    point current "$1"
    for unit in "$1/$SHARE"/systemd/*.service; do
        put "$unit" "$UNITS/${unit##*/}" || true
    done
    if booted; then systemctl daemon-reload; fi
    systemctl enable --quiet "$NAME.service" "$NAME-first-boot.service"
}

link_commands() {
    ln -sfn "$PREFIX/current/bin/$NAME" "/usr/local/bin/$NAME"
    ln -sfn "$PREFIX/current/$SHARE/deploy/install.sh" "/usr/local/sbin/$NAME-install"
    ln -sfn "$PREFIX/current/$SHARE/deploy/uninstall.sh" "/usr/local/sbin/$NAME-uninstall"
}

remove_unused_releases() {
    local release
    for release in "$PREFIX"/releases/*; do
        case $release in
        "$(target_of current)" | "$(target_of previous)") ;;
        *) rm -rf "$release" ;;
        esac
    done
}
