# shellcheck shell=bash
# Unpacks Debian packages into podstall's cache. Nothing is installed and no
# maintainer script runs, so no service starts on the host. Source this file.

cache=${PODSTALL_CACHE:-$HOME/.cache/podstall}/testbeds

# unpack NAME PACKAGE... prints a folder that holds the packages and all that
# they depend on.
unpack() (
	set -euo pipefail
	name=$1
	shift
	root=$cache/$name-$(echo "$*" | sha256sum | cut -c1-12)
	mkdir -p "$cache"
	exec 9>"$root.lock"
	flock 9
	if [[ ! -d $root ]]; then
		echo "Unpacking the packages of the $name" >&2
		work=$root.partial
		rm -rf "$work"
		trap 'rm -rf "$work"' EXIT
		mkdir -p "$work"/debs/partial "$work"/root/usr/{bin,sbin,lib,lib64}
		ln -s usr/{bin,sbin,lib,lib64} "$work/root"
		# With an empty status file, apt takes nothing to be installed.
		touch "$work/status"
		apt-get install --quiet=2 --download-only --no-install-recommends \
			-o Dir::State::status="$work/status" -o Dir::Cache="$work" -o Dir::Cache::archives="$work/debs" \
			-o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" usr-is-merged "$@" >&2 || exit
		for deb in "$work"/debs/*.deb; do
			dpkg-deb --fsys-tarfile "$deb" |
				tar -xC "$work/root" --keep-directory-symlink --exclude=./usr/share/{doc,man,info,locale} || exit
		done
		mv "$work/root" "$root"
	fi
	echo "$root"
)

# What systemd needs in order to boot, and a kubelet in order to run pods.
# shellcheck disable=SC2034 # used by the scripts that source this file
system_packages=(base-files base-passwd bash dash coreutils findutils grep sed hostname libc-bin
	mount util-linux systemd systemd-sysv dbus iproute2 iptables)

# configure ROOT does the little that those packages' own scripts would have.
configure() {
	local root=$1 tool
	cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
	cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
	cp "$root/usr/share/libc-bin/nsswitch.conf" "$root/etc"
	rmdir "$root/var/run"
	ln -s ../run "$root/var/run"
	chroot "$root" systemd-sysusers 2>/dev/null
	for tool in ip{,6}tables{,-save,-restore}; do
		ln -s xtables-legacy-multi "$root/usr/sbin/$tool"
	done
	# Without one, systemd takes this for a first boot and asks questions.
	touch "$root/etc/machine-id"
}

# fetch COMPONENT[@VERSION]... fills podstall's cache, and prints each one's folder.
fetch() { go run ./harness/internal/binaries/fetch "$@"; }

# sandbox PACKAGES COMMAND... ends the calling script with sandbox.sh, as root.
sandbox() { PODSTALL_CACHE=${cache%/*} exec scripts/as-root scripts/testbed/sandbox.sh "$@"; }
