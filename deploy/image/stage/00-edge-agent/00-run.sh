#!/bin/bash -e
# pi-gen covers /tmp and /run inside the image, so the files wait in /root.
cp -rT files "$ROOTFS_DIR/root/edge-agent"
on_chroot <<'END'
/root/edge-agent/deploy/install.sh /root/edge-agent/edge_agent-*.whl
END
rm -r "$ROOTFS_DIR/root/edge-agent"
cp files/deploy/edge-agent.toml "$ROOTFS_DIR/boot/firmware/edge-agent.example.toml"
