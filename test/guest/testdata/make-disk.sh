#!/bin/bash
# make-disk.sh DIR writes a Debian guest to DIR: its files in root/, and the same as disk.img. It needs root.
set -euo pipefail
dir=$1
root=$dir/root
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
: "${mirror:?apt knows no Debian mirror. Run apt-get update, or set DEBIAN_MIRROR}"

rm -rf "$root"
mkdir -p "$root/etc/dpkg/dpkg.cfg.d" "$root/etc/initramfs-tools/conf.d" "$root/etc/postgresql-common/createcluster.d"
echo force-unsafe-io > "$root/etc/dpkg/dpkg.cfg.d/guest"
printf 'MODULES=list\nCOMPRESS=gzip\nRESUME=none\n' > "$root/etc/initramfs-tools/conf.d/guest"
echo 'create_main_cluster = false' > "$root/etc/postgresql-common/createcluster.d/guest.conf"
debootstrap --variant=minbase bookworm "$root" "$mirror"

printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
printf 'virtio_pci\nvirtio_blk\nvirtio_console\n' > "$root/etc/initramfs-tools/modules"
DEBIAN_FRONTEND=noninteractive LC_ALL=C chroot "$root" apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold \
  linux-image-cloud-amd64 systemd-sysv udev dbus dbus-user-session libpam-systemd sudo procps curl ca-certificates tzdata \
  docker.io postgresql-15 busybox-static
rm "$root/usr/sbin/policy-rc.d"
chroot "$root" apt-get clean
# With no lists, apt has nothing to parse and nowhere to fetch from.
rm -rf "$root"/var/lib/apt/lists/* "$root/etc/apt/sources.list"

echo guest > "$root/etc/hostname"
printf '127.0.0.1 localhost guest\n::1 localhost\n' > "$root/etc/hosts"
: > "$root/etc/resolv.conf"
printf '/dev/vda / ext4 defaults 0 0\n/dev/vdb /mnt ext4 ro 0 0\n' > "$root/etc/fstab"
chroot "$root" useradd --create-home --shell /bin/bash --groups docker admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' > "$root/etc/sudoers.d/admin"
cat > "$root/etc/systemd/system/guest-agent.service" <<'UNIT'
[Unit]
Description=Runs the test's commands

[Service]
ExecStart=/mnt/agent
StandardError=journal+console

[Install]
WantedBy=multi-user.target
UNIT
systemctl --root="$root" enable guest-agent
# Each costs an emulated processor seconds at every boot. The tests that need one start it.
systemctl --root="$root" disable docker.service docker.socket containerd postgresql e2scrub_reap
systemctl --root="$root" mask timers.target getty.target

mke2fs -q -F -t ext4 -d "$root" "$dir/disk.new" 12G
mv "$dir/disk.new" "$dir/disk.img"
