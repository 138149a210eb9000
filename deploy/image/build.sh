#!/bin/bash
# Builds Raspberry Pi OS Lite with edge-agent on it, using pi-gen. See docs/install.md.
set -euo pipefail

HERE=$(dirname "$(realpath "$0")")
# shellcheck source-path=SCRIPTDIR
{
    source "$HERE/../lib/common.sh"
    source "$HERE/../lib/release.sh"
}

(($# == 2)) || refuse "usage: sudo $0 PI-GEN-CHECKOUT WHEEL"
builder=$1 wheel=$2
grep -qsx 'export ARCH=arm64' "$builder/build.sh" ||
    refuse "$builder: not a checkout of pi-gen's arm64 or bookworm-arm64 branch"
[[ $wheel == *.whl ]] || refuse "$wheel: not a wheel"
check_source "$wheel"
[[ ! -e $builder/config ]] ||
    refuse "$builder/config: move it away, since pi-gen would put its passwords in the image"

stage=$builder/stage-edge-agent
rm -rf "$stage"
cp -r "$HERE/stage" "$stage"
mkdir "$stage/00-edge-agent/files"
cp "$wheel" "$stage/00-edge-agent/files"
cp -r "$(dirname "$HERE")" "$stage/00-edge-agent/files/deploy"
touch "$builder/stage2/SKIP_IMAGES"
cd "$builder"
exec ./build.sh -c "$HERE/config"
