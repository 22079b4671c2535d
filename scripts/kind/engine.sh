#!/bin/bash
# Usage, inside sandbox.sh: engine.sh docker|podman PACKAGES IMAGE.tar IMAGE-INPUT... -- COMMAND...
# Starts the engine from unpacked packages, gives it the node image, which is built
# if need be, and runs the command.
set -euo pipefail
(($$ == 1)) || { echo "run this through scripts/kind/run.sh" >&2; exit 2; }
engine=$1 packages=$2 image=$3 inputs=("${@:4:5}")
shift 9

mkdir "$SCRATCH"/{etc,work,bin,tmp,client}
echo {} >"$SCRATCH/client/config.json"
mount -t overlay -o "lowerdir=/etc,upperdir=$SCRATCH/etc,workdir=$SCRATCH/work" overlay /etc
for tool in ip{,6}tables{,-save,-restore}; do
	ln -s "$packages/usr/sbin/xtables-legacy-multi" "$SCRATCH/bin/$tool"
done
ln -s "$packages"/usr/{bin/containerd*,bin/ctr,sbin/runc} "$packages"/usr/*bin/"$engine"* "$SCRATCH/bin"
export PATH=$SCRATCH/bin:$PATH TMPDIR=$SCRATCH/tmp PODSTALL_SCRATCH=$SCRATCH/tmp
export DOCKER_CONFIG=$SCRATCH/client DOCKER_HOST=unix:///run/docker.sock
export KIND_EXPERIMENTAL_PROVIDER=$engine
unset DOCKER_CONTEXT CONTAINER_{HOST,CONNECTION} {HTTP,HTTPS,NO}_PROXY {http,https,no}_proxy

# Given no name server, or one on loopback, an engine would turn to public ones.
ip address add 192.0.2.53/32 dev lo
rm -f /etc/resolv.conf
echo "nameserver 192.0.2.53" >/etc/resolv.conf

# A privileged container asks for every capability. Nodes need none of these,
# and where root itself lacks one, runc would fail.
cat >"$SCRATCH/bin/modest-runc" <<'END'
#!/bin/bash
unneeded='"CAP_SYS_(RESOURCE|TIME|MODULE|BOOT|RAWIO)"'
for arg; do
	case ${previous-} in
	--bundle) spec=$arg/config.json ;;
	--process) spec=$arg ;;
	esac
	previous=$arg
done
if [[ -n ${spec-} ]]; then sed -Ei "s/$unneeded,//g; s/,$unneeded//g" "$spec" || exit; fi
exec runc "$@"
END
chmod +x "$SCRATCH/bin/modest-runc"

# Each engine is to read no settings of the host's, and to write nothing there.
start_docker() {
	mount -t tmpfs tmpfs /opt
	mount -t tmpfs tmpfs /etc/docker --mkdir
	dockerd --data-root "$SCRATCH/docker" --oom-score-adjust 0 --exec-opt native.cgroupdriver=cgroupfs \
		--add-runtime modest="$SCRATCH/bin/modest-runc" --default-runtime modest &>"$SCRATCH/dockerd.log" &
	until docker info &>/dev/null; do
		kill -0 $! 2>/dev/null || { tail -n 20 "$SCRATCH/dockerd.log" >&2; exit 1; }
		sleep 0.2
	done
}

start_podman() {
	mkdir "$SCRATCH/lib"
	mount --bind "$SCRATCH/lib" /var/lib
	mount -t tmpfs tmpfs /dev/shm
	mount -t tmpfs tmpfs /etc/containers --mkdir
	cp "$packages/etc/containers/policy.json" /etc/containers
	export CONTAINERS_CONF=/etc/containers/containers.conf
	# By default Podman raises these limits, which takes CAP_SYS_RESOURCE.
	cat >$CONTAINERS_CONF <<-END
		containers.default_ulimits = ["nofile=$(ulimit -Hn)", "nproc=$(ulimit -Hu | sed s/unlimited/-1/)"]
		containers.log_driver = "k8s-file"
		network.network_backend = "netavark"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "none"
		runtime = "$SCRATCH/bin/modest-runc"
	END
}

[[ -f $image ]] || scripts/kind/image.sh "$image" "${inputs[@]}"
# This engine's clusters do not belong in the list of the user's own.
mount -t tmpfs tmpfs "$PODSTALL_CACHE/kind-0" --mkdir
"start_$engine"
export PODSTALL_TEST_IMAGE=localhost/podstall/testbed:latest
"$engine" import --change 'ENV container=docker' \
	--change 'ENTRYPOINT ["/usr/local/bin/guarded-entrypoint", "/sbin/init"]' "$image" $PODSTALL_TEST_IMAGE >/dev/null

# No exec: this shell stays PID 1, to reap the engine's orphans.
"$@"
