#!/bin/bash
# Usage: scripts/cgroupv2/run.sh PODSTALL [ACCELERATOR]
# Runs guest.sh in an amd64 machine that has cgroup v2, systemd and no network.
# The accelerator is QEMU's: tcg, the default, emulates; kvm needs /dev/kvm.
set -euo pipefail
podstall=$(realpath "$1")
cd "$(dirname "$0")/../.."
. scripts/testbed/packages.sh

emulator=$(unpack emulator qemu-system-x86 e2fsprogs)
guest=$(unpack guest "${system_packages[@]}" linux-image-cloud-amd64 gzip jq)
components=$(fetch kubernetes@1.21.2 kubernetes@1.34.3 etcd containerd containerd@1.4.13 runc cni busybox)
mapfile -t components <<<"$components"

sandbox "$emulator" scripts/cgroupv2/boot.sh "$guest" "$podstall" "${2:-tcg}" "${components[@]}"
