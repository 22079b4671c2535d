#!/bin/bash
# Usage, inside sandbox.sh: boot.sh PACKAGES PODSTALL ACCELERATOR COMPONENT-FOLDER...
set -euo pipefail
. scripts/testbed/packages.sh
packages=$1 podstall=$2 accelerator=$3
shift 3
root=$SCRATCH/root

cp -a "$packages" "$root"
configure "$root"
kernel=$(ls "$root/usr/lib/modules")
chroot "$root" depmod "$kernel"
echo "127.0.0.1 localhost" >"$root/etc/hosts"
touch "$root/etc/resolv.conf"
cp "$podstall" scripts/cgroupv2/guest.sh "$root/usr/bin"
cp scripts/cgroupv2/scenario.yaml "$root/root"
(
	cd "$PODSTALL_CACHE"
	mkdir -p "$root/root/.cache/podstall"
	cp -a --parents -t "$root/root/.cache/podstall" "${@#"$PWD/"}"
	# mke2fs rounds these times, and podstall would hash every program again.
	find "${@#"$PWD/"}" -type f -printf '@%T@ %p\n' >"$root/root/times"
)

# The test reports on the second serial port, clear of the boot messages.
cat >"$root/etc/systemd/system/test.service" <<'END'
[Unit]
Wants=dbus.service
After=dbus.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Environment=HOME=/root
WorkingDirectory=/root
ExecStart=/bin/sh -c 'guest.sh 2>&1 | cat >/dev/ttyS1'
END
mke2fs -q -t ext4 -d "$root" "$SCRATCH/disk" 8G >/dev/null

# An emulated clock ticks with the instructions, so that the guest meets its
# deadlines however slow or busy this machine is.
processor=(-accel "$accelerator" -cpu Nehalem)
if [[ $accelerator == tcg ]]; then processor+=(-icount shift=0); fi

# This kernel has NVMe and ext4 built in, so it needs no initial RAM disk.
timeout --foreground 1h qemu-system-x86_64 "${processor[@]}" -m 4G -nodefaults -nic none -display none -no-reboot \
	-kernel "$root/boot/vmlinuz-$kernel" -append 'root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 mitigations=off systemd.unit=test.service' \
	-drive "file=$SCRATCH/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=disk \
	-serial "file:$SCRATCH/console" -serial stdio </dev/null | tee "$SCRATCH/output"

grep -q '^PASS' "$SCRATCH/output" && exit
[[ -s $SCRATCH/output ]] || tail -n 40 "$SCRATCH/console"
exit 1
