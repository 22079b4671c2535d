#!/bin/bash
# Usage, inside sandbox.sh: engine.sh PACKAGES IMAGE.tar IMAGE-INPUT... -- COMMAND...
# Starts Docker from unpacked packages, gives it the node image, which is built
# if need be, and runs the command.
set -euo pipefail
(($$ == 1)) || { echo "run this through scripts/kind/run.sh" >&2; exit 2; }
packages=$1 image=$2 inputs=("${@:3:5}")
shift 8

mkdir "$SCRATCH"/{etc,work,bin,tmp}
mount -t overlay -o "lowerdir=/etc,upperdir=$SCRATCH/etc,workdir=$SCRATCH/work" overlay /etc
for tool in ip{,6}tables{,-save,-restore}; do
	ln -s "$packages/usr/sbin/xtables-legacy-multi" "$SCRATCH/bin/$tool"
done
ln -s "$packages"/usr/bin/{docker,docker-init,containerd*,ctr} "$packages"/usr/sbin/{docker*,runc} "$SCRATCH/bin"
export PATH=$SCRATCH/bin:$PATH TMPDIR=$SCRATCH/tmp PODSTALL_SCRATCH=$SCRATCH/tmp
export DOCKER_CONFIG=$SCRATCH/client DOCKER_HOST=unix:///run/docker.sock
unset DOCKER_CONTEXT KIND_EXPERIMENTAL_PROVIDER {HTTP,HTTPS,NO}_PROXY {http,https,no}_proxy

# Given no name server, or one on loopback, dockerd would turn to public ones.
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

# The engine is to read no settings of the host's, and to write nothing there.
mount -t tmpfs tmpfs /opt
mount -t tmpfs tmpfs /etc/docker --mkdir
# Nor do this engine's clusters belong in the list of the user's own.
mount -t tmpfs tmpfs "$PODSTALL_CACHE/kind-0" --mkdir
dockerd --data-root "$SCRATCH/docker" --oom-score-adjust 0 --exec-opt native.cgroupdriver=cgroupfs \
	--add-runtime modest="$SCRATCH/bin/modest-runc" --default-runtime modest &>"$SCRATCH/dockerd.log" &

[[ -f $image ]] || scripts/kind/image.sh "$image" "${inputs[@]}"

until docker info &>/dev/null; do
	kill -0 $! 2>/dev/null || { tail -n 20 "$SCRATCH/dockerd.log" >&2; exit 1; }
	sleep 0.2
done
export PODSTALL_TEST_IMAGE=localhost/podstall/testbed:latest
docker import --change 'ENV container=docker' \
	--change 'ENTRYPOINT ["/usr/local/bin/guarded-entrypoint", "/sbin/init"]' "$image" $PODSTALL_TEST_IMAGE >/dev/null

# No exec: this shell stays PID 1, to reap the engine's orphans.
"$@"
