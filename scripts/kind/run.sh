#!/bin/bash
# Usage: scripts/kind/run.sh COMMAND...
# Runs a command as root beside a private container engine, with no network.
# The engine is Docker, or Podman with KIND_EXPERIMENTAL_PROVIDER=podman.
# PODSTALL_TEST_IMAGE names the node image that the engine holds.
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/testbed/packages.sh

kubernetes=1.34.3
# What the tests swap into the image, and what the benchmark's local cluster needs.
swapped_in=(kubernetes@1.34.0 containerd@1.7.24 containerd runc cni busybox ${PODSTALL_LONG:+kubernetes@1.23.6})

# All that needs the network happens here, as the calling user.
KIND_EXPERIMENTAL_PROVIDER=${KIND_EXPERIMENTAL_PROVIDER:-docker}
case $KIND_EXPERIMENTAL_PROVIDER in
docker) engine=$(unpack engine docker.io) ;;
podman) engine=$(unpack engine podman netavark aardvark-dns iptables containerd) ;; # containerd builds the image
*) echo "set KIND_EXPERIMENTAL_PROVIDER to docker or podman, or unset it" >&2 && exit 2 ;;
esac
mkdir -p "$engine/usr/lib/modules" # kind mounts it in every node
# Without procps, kind takes containerd for stopped, and does not restart it with its new settings.
base=$(unpack node "${system_packages[@]}" debianutils mawk procps containerd runc containernetworking-plugins)
kubernetes_dir=$(fetch kubernetes@$kubernetes)
# kind runs kubectl inside its nodes. podstall has no use for it, so does not fetch it.
kubectl_dir=$cache/kubectl-$kubernetes/bin
[[ -x $kubectl_dir/kubectl ]] ||
	micromamba create -q -y --no-deps -p "${kubectl_dir%/bin}" --override-channels -c conda-forge kubernetes-client==$kubernetes >&2
etcd_dir=$(fetch etcd)
fetch "${swapped_in[@]}" >/dev/null
go mod download sigs.k8s.io/kind
kind_files=$(go list -m -f '{{.Dir}}' sigs.k8s.io/kind)/images/base/files

inputs=("$base" "$kind_files" "$kubernetes_dir" "$kubectl_dir" "$etcd_dir")
key=$({ echo "${inputs[*]}"; cat scripts/testbed/packages.sh scripts/testbed/guard-sysctls.sh scripts/kind/image.sh; } | sha256sum | cut -c1-12)

sandbox "$engine" scripts/kind/engine.sh "$KIND_EXPERIMENTAL_PROVIDER" "$engine" "$cache/image-$key.tar" "${inputs[@]}" -- "$@"
