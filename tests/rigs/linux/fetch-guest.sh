#!/usr/bin/env bash
# Unpacks a distribution kernel and a static busybox into .tools/guest, for guest-run.sh.
# It needs apt's package lists and kmod, but not root, and does nothing the second time.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
target=$(realpath -m "$(dirname "$0")/../../../.tools/guest")
[[ -d $target ]] && exit 0

if [[ $(dpkg --print-architecture 2>/dev/null) != amd64 ]]; then
  echo "The guest rig runs this machine's own programs, and needs Debian or Ubuntu on x86-64." >&2
  exit 1
fi

# Debian has one package. Ubuntu keeps the USB serial and CAN drivers in two more.
depends() { apt-cache depends "$1" 2>/dev/null | awk '/Depends: linux-(image|modules)-/ { print $2 }'; }
mapfile -t packages < <(depends linux-image-amd64)
if ((${#packages[@]} == 0)); then
  mapfile -t packages < <(depends linux-image-generic)
  ((${#packages[@]})) || { echo "apt knows no kernel package: run apt-get update" >&2; exit 1; }
  mapfile -t -O "${#packages[@]}" packages < <(depends "${packages[0]}" | grep modules)
fi

mkdir -p "${target%/*}"
work=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}" busybox-static
mkdir root
for package in *.deb; do dpkg -x "$package" root; done
[[ -d root/lib/modules ]] || ln -s usr/lib root/lib
depmod -b root "$(ls root/lib/modules)"
mv -T root "$target"
