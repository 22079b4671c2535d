#!/bin/bash
# Usage, as root: sandbox.sh PACKAGES COMMAND...
# Runs a command as PID 1 of new namespaces, in capped cgroups below the
# caller's, with no route out. Unpacked packages fill the gaps in the machine's
# /usr, and SCRATCH names a folder that is removed afterwards.
set -euo pipefail
. scripts/testbed/packages.sh

memory=$((8 << 30))
processes=8192
v2() { [[ -f /sys/fs/cgroup/cgroup.controllers ]]; }

# hierarchies prints where this process's cgroups are, one hierarchy a line.
hierarchies() {
	local controllers path
	while IFS=: read -r _ controllers path; do
		controllers=${controllers#name=}
		if [[ -d /sys/fs/cgroup/${controllers:-unified} ]]; then echo "/sys/fs/cgroup/${controllers:-unified}$path"; fi
	done </proc/self/cgroup
}

enter_cgroups_v1() {
	local group file
	for group in "$@"; do
		mkdir "$group"
		for file in cpuset.cpus cpuset.mems; do
			if [[ -f $group/$file ]]; then cat "$group/../$file" >"$group/$file"; fi
		done
		if [[ -f $group/memory.limit_in_bytes ]]; then echo $memory >"$group/memory.limit_in_bytes"; fi
		if [[ -f $group/pids.max ]]; then echo $processes >"$group/pids.max"; fi
		echo $BASHPID >"$group/cgroup.procs"
	done
}

# mount_cgroups shows only the sandbox's own part of each hierarchy.
mount_cgroups() {
	local controllers options controller dir
	if [[ $1 == v2 ]]; then
		mount -t cgroup2 cgroup2 /sys/fs/cgroup
		mkdir /sys/fs/cgroup/init
		echo 1 >/sys/fs/cgroup/init/cgroup.procs
		sed -E 's/[a-z_]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
		return
	fi
	mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
	while IFS=: read -r _ controllers _; do
		dir=/sys/fs/cgroup/${controllers#name=}
		if [[ -z $controllers ]]; then
			# Without this a worker's kubelet crashes, and kind does not notice.
			mount --mkdir -t cgroup2 cgroup2 /sys/fs/cgroup/unified
			continue
		fi
		options=${controllers/name=/none,name=}
		mount --mkdir -t cgroup -o "$options" cgroup "$dir"
		if [[ $controllers == *,* ]]; then
			for controller in ${controllers//,/ }; do ln -s "$controllers" "/sys/fs/cgroup/$controller"; done
		fi
	done </proc/self/cgroup
}

if [[ $1 == --inside ]]; then
	(($$ == 1))
	mount -t tmpfs -o mode=755 tmpfs /run
	mount -t sysfs sysfs /sys
	mount_cgroups "$2"
	scripts/testbed/guard-sysctls.sh
	ip link set lo up
	mount -t overlay -o "lowerdir=/usr:$3/usr" overlay /usr
	shift 3
	exec "$@"
fi

SCRATCH=$(mktemp -d "$cache/scratch-XXXXXX")
export SCRATCH
groups=()
clean_up() {
	# When unshare dies so does PID 1, and with it the kernel ends all the rest.
	if kill -KILL "$child" 2>/dev/null; then wait "$child" 2>/dev/null || true; fi
	local group
	for group in "${groups[@]}"; do
		for _ in {1..100}; do
			if [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null; then break; fi
			sleep 0.1
		done
	done
	rm -rf --one-file-system "$SCRATCH"
}

unshare=(setpriv --pdeathsig KILL unshare --mount --net --pid --uts --ipc --cgroup --kill-child --mount-proc "$0" --inside)
if v2; then
	systemd-run --quiet --scope --collect -p Delegate=yes -p MemoryMax=$memory -p TasksMax=$processes "${unshare[@]}" v2 "$@" &
else
	mapfile -t groups < <(hierarchies | sed "s|\$|/kind-testbed-${SCRATCH##*-}|")
	{
		enter_cgroups_v1 "${groups[@]}"
		exec "${unshare[@]}" v1 "$@"
	} &
fi
child=$!
trap clean_up EXIT
wait $child
