#!/bin/sh
# Turns what `git describe` prints into a version that dpkg accepts and sorts rightly:
#   v1.2.0 -> 1.2.0    v1.2.0-rc.1 -> 1.2.0~rc.1    v1.2.0-3-gabc1234 -> 1.2.0+3.gabc1234
# Without a tag, the commit's time puts builds in order, below every release.
set -eu
case $1 in
v[0-9]*.* | [0-9]*.*) echo "${1#v}" | sed -E 's/-([0-9]+-g[0-9a-f]+(-dirty)?|dirty)$/+\1/; s/^([0-9.]+)-/\1~/; s/[^A-Za-z0-9.+~]/./g' ;;
*) echo "0.0.0~$(TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null || echo 0)${1:+.$1}" | sed 's/[^A-Za-z0-9.+~]/./g' ;;
esac
