#!/bin/bash
# Runs `replay` with a release's aarch64 packages on an emulated Cortex-A72, the Pi 4's processor.
# Needs a Debian host with pip, but neither root nor binfmt_misc. Timings mean nothing here.
#
#   DEBIAN_MIRROR=... deploy/check/emulated.sh trixie|bookworm WORK-FOLDER VIDEO...
set -euo pipefail

CHECKOUT=$(realpath "$(dirname "$0")/../..")
suite=${1:?name trixie or bookworm}
mkdir -p "${2:?name a work folder}/$suite"
work=$(realpath "$2")/$suite
mapfile -t videos < <(realpath "${@:3}")
cd "$work"

unpack_system() {
    local keys=/usr/share/keyrings/debian-archive-keyring.gpg package core
    mkdir -p apt/lists/partial apt/archives/partial root/proc
    : >apt/status
    echo "deb [signed-by=$keys] ${DEBIAN_MIRROR:?set it as in your apt sources} $suite main" >apt/list
    local options=(
        -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o "Dir::Cache=$work/apt" -o "Dir::State::Lists=$work/apt/lists"
        -o "Dir::State::status=$work/apt/status" -o "Dir::Etc::SourceList=$work/apt/list"
        -o Dir::Etc::SourceParts=- -o Acquire::Languages=none
    )
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install -d --no-install-recommends python3-numpy libstdc++6
    for package in apt/archives/*.deb; do dpkg -x "$package" root; done
    [[ -e root/lib ]] || ln -s usr/lib root/lib
    # LiteRT crashes if it reads the host's processor here.
    for ((core = 0; core < $(nproc --all); core++)); do
        printf 'processor\t: %d\nFeatures\t: fp asimd evtstrm crc32 cpuid\n' "$core"
        printf 'CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n'
        printf 'CPU part\t: 0xd08\nCPU revision\t: 3\n\n'
    done >root/proc/cpuinfo
}

install_wheels() {
    local python glibc wheel platforms=(--platform manylinux2014_aarch64)
    python=$(readlink root/usr/bin/python3)
    for glibc in {17..36}; do platforms+=(--platform "manylinux_2_${glibc}_aarch64"); done
    python3 -m pip wheel --quiet --no-deps --wheel-dir . "$CHECKOUT"
    python3 -m pip download --quiet --dest wheels --only-binary :all: "${platforms[@]}" \
        --python-version "${python#python}" --constraint "$CHECKOUT/deploy/pins/$suite.txt" \
        edge_agent-*.whl
    rm wheels/numpy-* # a Pi has apt's
    for wheel in wheels/*.whl; do python3 -m zipfile -e "$wheel" site; done
}

emulated() {
    local libraries=/usr/lib/aarch64-linux-gnu
    ../qemu/usr/bin/qemu-aarch64-static -cpu cortex-a72 -L "$work/root" -E "PYTHONPATH=$work/site" \
        -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack" root/usr/bin/python3 "$@"
}

[[ -e root/proc/cpuinfo ]] || unpack_system
[[ -d site ]] || install_wheels
if [[ ! -d ../qemu ]]; then
    apt-get -qq download qemu-user-static
    dpkg -x qemu-user-static*.deb ../qemu
fi
printf '[rules]\narmed = true\n' >armed.toml
emulated -m edge_agent replay "${videos[@]}" --out out --config armed.toml
[[ -s out/synopsis.mp4 && -s out/tracks.txt ]]
basename -a -s .dist-info site/{ai_edge_litert,av,opencv_python_headless}-*.dist-info
echo "Passed on $suite; the results are in $work/out."
