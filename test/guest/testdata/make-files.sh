#!/bin/bash
# make-files.sh DIR DIST COMPOSE writes DIR/files.img, which the guest mounts on /mnt. It runs in the root of the checkout.
# DIR has the guest's root/, the agent and the earlier release; DIST is what `make dist` wrote; COMPOSE is docker-compose.
set -euo pipefail
dir=$1 dist=$2 compose=$3
root=$dir/root
files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
chmod 755 "$files"

cp "$dir/agent" "$dist"/approvald[-_]* "$files/"
cp "$dir"/5f4a2f7/*.deb "$files/5f4a2f7.deb"
cp "$compose" "$files/docker-compose"
git ls-files -z .dockerignore Makefile go.mod go.sum cmd deploy internal proto sdk services | tar --null -T - -cf "$files/checkout.tar"

# start_image NAME PATH... puts a shell and those files of the guest into the directory $image.
start_image() {
  image=$files/$1
  shift
  mkdir -p "$image/bin"
  tar -C "$root" -c "${@#/}" | tar -C "$image" -x
  cp "$root/bin/busybox" "$image/bin/"
  chroot "$image" /bin/busybox --install -s /bin
}
finish_image() {
  tar -C "$image" --numeric-owner -cf "$image.tar" .
  rm -r "$image"
}

# Stands in for the Go image. Its `make static` copies the programs that the same command built on the host.
start_image golang /etc/ssl/certs/ca-certificates.crt /usr/share/zoneinfo
cp -r "$dist/bin" "$image/built"
printf '#!/bin/sh\n' > "$image/bin/go"
printf '#!/bin/sh\nmkdir -p "${2#DIST=}" && cp -r /built "${2#DIST=}/bin"\n' > "$image/bin/make"
chmod 755 "$image/bin/go" "$image/bin/make"
finish_image

# Stands in for the PostgreSQL image, with its paths and the variables that the Compose project sets.
start_image postgres /etc/passwd /etc/group /usr/lib/postgresql/15 /usr/share/postgresql/15 /usr/share/zoneinfo
for program in postgres initdb pg_isready; do
  chroot "$root" /lib64/ld-linux-x86-64.so.2 --list "/usr/lib/postgresql/15/bin/$program"
done | grep -o '/lib[^ ]*' | sort -u | while read -r library; do
  mkdir -p "$image${library%/*}"
  chroot "$root" cat "$library" | install -m 755 /dev/stdin "$image$library"
done
rm -rf "$image"/usr/lib/postgresql/15/lib/{bitcode,llvmjit*}
owner=$(chroot "$root" id -u postgres)
install -d -m 700 -o "$owner" "$image/var/lib/postgresql/data"
install -d -m 3777 -o "$owner" "$image/var/run/postgresql"
install -m 755 /dev/stdin "$image/bin/start-postgres" <<'START'
#!/bin/sh -e
export PGDATA=/var/lib/postgresql/data
if [ ! -f $PGDATA/PG_VERSION ]; then
  initdb --username "$POSTGRES_USER" --auth "$POSTGRES_HOST_AUTH_METHOD" ${POSTGRES_INITDB_ARGS:---encoding UTF8}
  echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
fi
exec postgres -c 'listen_addresses=*'
START
finish_image

rm -f "$dir/files.img"
mke2fs -q -t ext4 -O ^has_journal -d "$files" "$dir/files.img" 2G
