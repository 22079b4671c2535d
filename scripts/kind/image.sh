#!/bin/bash
# Usage, inside sandbox.sh: image.sh OUT.tar PACKAGES KIND-FILES KUBERNETES KUBECTL ETCD
# Builds a kind node image with no registry, laid out as the stock ones are. It
# has no cluster DNS, services or routes between nodes: scenarios need none.
set -euo pipefail
. scripts/testbed/packages.sh
out=$1 packages=$2 kind_files=$3 kubernetes=$4 kubectl=$5 etcd=$6
root=$SCRATCH/node
echo "Building the node image" >&2

system() {
	cp -a "$packages" "$root"
	configure "$root"
	cp -r --no-preserve=mode "$kind_files"/. "$root"
	mkdir -p "$root"/{kind/manifests,etc/kubernetes/manifests,opt/cni}
	mv "$root/usr/lib/cni" "$root/opt/cni/bin"
	mv "$root"/usr/bin/{containerd*,ctr} "$root/usr/local/bin"
	cp "$kubernetes"/{kubelet,kubeadm} "$kubectl/kubectl" "$root/usr/bin"
	"$kubernetes/kubeadm" version -o short >"$root/kind/version"
	ln -s mawk "$root/usr/bin/awk"
	ln -s which.debianutils "$root/usr/bin/which"
	# The entrypoint chooses between two kinds of iptables. The engine uses legacy.
	cp "$root/usr/bin/true" "$root/usr/local/bin/update-alternatives"
}

boot() {
	cp scripts/testbed/guard-sysctls.sh "$root/usr/local/bin/guard-sysctls"
	cat >"$root/usr/local/bin/guarded-entrypoint" <<-'END'
		#!/bin/sh
		guard-sysctls && exec entrypoint "$@"
	END
	chmod +x "$root"/usr/local/bin/* "$root"/kind/bin/*
	# kind takes this line to mean that systemd is up, which it is not yet.
	sed -i 's/detected cgroup v1/found the first cgroup version/' "$root/usr/local/bin/entrypoint"

	# Units that would act on the host's kernel, clock or terminals go, with the rest.
	rm -rf "$root"/usr/lib/systemd/system/{sysinit,multi-user,basic,local-fs,timers,getty}.target.wants
	systemctl --root "$root" --quiet mask getty.target systemd-journald-audit.socket systemd-{sysctl,binfmt,modules-load,remount-fs}.service
	systemctl --root "$root" --quiet enable kubelet containerd undo-mount-hacks
	echo ReadKMsg=no >>"$root/etc/systemd/journald.conf"
	# Raising limits takes CAP_SYS_RESOURCE, which these nodes lack.
	sed -Ei '/^(Limit|OOMScoreAdjust|ExecStartPre)/d' "$root/etc/systemd/system/containerd.service"
}

runtime() {
	cat >"$root/etc/containerd/config.toml" <<-END
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$(image_named pause)"
		restrict_oom_score_adj = true
		disable_apparmor = true
		disable_hugetlb_controller = true
		cni.bin_dir = "/opt/cni/bin"
		cni.conf_template = "/etc/containerd/cni.template"
		containerd.snapshotter = "overlayfs"
		containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
		containerd.runtimes.runc.options.SystemdCgroup = true
	END
	cat >"$root/etc/containerd/cni.template" <<-'END'
		{"cniVersion": "0.3.1", "name": "pods", "plugins": [
		  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "{{.PodCIDR}}"}}]}
	END
	echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "no-cni-daemon"}}' \
		>"$root/kind/manifests/default-cni.yaml"
}

image_named() {
	"$kubernetes/kubeadm" config images list --kubernetes-version "$(<"$root/kind/version")" 2>/dev/null | grep "/$1:"
}

# layer PROGRAM makes a folder with a program and the libraries that it loads.
layer() {
	local dir=$SCRATCH/layers/${1##*/}
	install -D -t "$dir/usr/local/bin" "$1"
	# Some programs that ldd calls static still name the loader.
	{ ldd /bin/sh; ldd "$1" || true; } 2>/dev/null | grep -o '/[^ ]*' | sort -u | xargs cp -L --parents -t "$dir"
	echo "$dir"
}

# script FOLDER NAME adds the shell script on standard input to a layer.
script() {
	cp /bin/sh "$1/usr/local/bin"
	{ echo '#!/usr/local/bin/sh'; cat; } | install /dev/stdin "$1/usr/local/bin/$2"
}

# preload FOLDER ENTRYPOINT NAME... puts a one-layer image in the node's containerd.
preload() {
	local dir=$1 entrypoint=$2 name tags=
	shift 2
	for name; do tags+=${tags:+,}\"$(image_named "$name")\"; done
	mkdir "$dir.image"
	tar -C "$dir" -cf "$dir.image/layer.tar" .
	cat >"$dir.image/config.json" <<-END
		{"os": "linux", "architecture": "$(dpkg --print-architecture)",
		 "config": {"Env": ["PATH=/usr/local/bin"], "Entrypoint": ["$entrypoint"]},
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(openssl sha256 -r "$dir.image/layer.tar" | cut -c-64)"]}}
	END
	echo "[{\"Config\": \"config.json\", \"RepoTags\": [$tags], \"Layers\": [\"layer.tar\"]}]" >"$dir.image/manifest.json"
	tar -C "$dir.image" -c manifest.json config.json layer.tar |
		ctr --address /run/build/containerd.sock --namespace k8s.io images import --no-unpack - >/dev/null
}

images() {
	local program dir
	printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >"$SCRATCH/build.toml"
	containerd --config "$SCRATCH/build.toml" --root "$root/var/lib/containerd" --state /run/build \
		--address /run/build/containerd.sock &>"$SCRATCH/build.log" &
	# kubeadm writes the flags of etcd 3.6, and Debian's is 3.5.
	dir=$(layer "$etcd/etcd")
	mv "$dir/usr/local/bin/etcd" "$dir/etcd"
	script "$dir" etcd <<-'END'
		for flag; do
			shift
			case $flag in
			--feature-gates=*) ;;
			--watch-progress-*) set -- "$@" "--experimental-${flag#--}" ;;
			*) set -- "$@" "$flag" ;;
			esac
		done
		exec /etcd "$@"
	END
	preload "$dir" etcd etcd
	for program in "$kubernetes"/kube-{apiserver,controller-manager,scheduler}; do
		dir=$(layer "$program")
		preload "$dir" "${program##*/}" "${program##*/}"
	done
	# One idle program stands in for all the others.
	dir=$(layer /bin/sleep)
	script "$dir" kube-proxy <<<'exec sleep infinity'
	preload "$dir" kube-proxy pause coredns kube-proxy
	kill $!
	wait $! || true
}

system
boot
runtime
images
tar -C "$root" -cf "$SCRATCH/image.tar" --owner 0 --group 0 .
rm -f "${out%/*}"/image-*.tar
mv "$SCRATCH/image.tar" "$out"
