#!/bin/sh
# Puts Debian's build of the pg package in /usr/local/share/nodejs, where the tests look for it.
# apt installs it only beside Debian's own Node, because of a native add-on that pg does not need.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq node-pg node-split2 node-xtend
for package in ./*.deb; do dpkg-deb -x "$package" root; done
mkdir -p /usr/local/share
cp -R root/usr/share/nodejs /usr/local/share/
