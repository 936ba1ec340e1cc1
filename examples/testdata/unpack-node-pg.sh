#!/bin/sh
# Puts Debian's build of the pg package in /usr/local/share/nodejs, where the tests look for it.
# apt installs it only beside Debian's own Node, because of a native add-on that pg does not need.
# Node's types go there too, for scripts/lint: Debian ships them only inside its own Node.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq node-pg node-split2 node-xtend
for package in ./*.deb; do dpkg-deb -x "$package" root; done
mkdir -p /usr/local/share
cp -R root/usr/share/nodejs /usr/local/share/
apt-get download -qq "nodejs/$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)"
dpkg-deb --fsys-tarfile nodejs_*.deb | tar -x -C /usr/local --strip-components 2 ./usr/share/nodejs/@types/node
