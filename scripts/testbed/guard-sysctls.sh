#!/bin/bash
# Makes the host-wide sysctls read-only in this mount namespace. A kubelet
# insists on six of them, so files that already hold its values cover those.
set -euo pipefail

covers=/run/podstall-sysctls
mkdir -p $covers
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	name=${setting%=*}
	echo "${setting#*=}" >"$covers/${name//\//.}"
	mount --bind "$covers/${name//\//.}" "/proc/sys/$name"
done
mount -o remount,bind,ro /proc/sys
[[ ! -w /proc/sys/vm/swappiness && $(stat -f -c %T /proc/sys/kernel/panic) == tmpfs ]]
