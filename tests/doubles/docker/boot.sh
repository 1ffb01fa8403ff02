# The first process of a container of the Docker double: lays out Hermes's official image, and runs its entrypoint.
# Usage: boot.sh FOLDER SOURCE:PLACE... -- COMMAND...    FOLDER has the image's `before_start`, and gets `ready`.
set -eu
folder=$1; shift
root=$folder/root
mkdir -p "$root"
mount -t tmpfs -o mode=755 tmpfs "$root"
cd "$root"
mkdir -p usr dev proc root mnt command opt/data opt/hermes/venv run/engine
mkdir -m 1777 tmp
cp -a /etc /bin /sbin /lib* .
mount --rbind /usr usr
mount -t tmpfs tmpfs usr/local
mount --rbind /dev dev
mount -t proc proc proc
mount --bind -o ro /opt/hermes/venv opt/hermes/venv
mount --bind "$folder" run/engine
while [ "$1" != -- ]; do mkdir -p ".${1#*:}"; mount --bind "${1%%:*}" ".${1#*:}"; shift; done
shift
pivot_root . mnt
umount --lazy /mnt

touch /.dockerenv
ln -s venv /opt/hermes/.venv
ln -s /usr/bin/s6-* /command
printf '#!/bin/sh\nexec "$@"\n' >/command/with-contenv
chmod +x /command/with-contenv
mkdir -p /etc/hermes
echo '{}' >/etc/hermes/image-provenance.json
sed -i -E '/^[^:]*:[^:]*:[0-9]{4}:/d' /etc/passwd /etc/group
echo hermes:x:10000:10000::/opt/data:/bin/sh >>/etc/passwd
echo hermes:x:10000: >>/etc/group
. /run/engine/before_start
touch /run/engine/ready
umount /run/engine

case $1 in
entrypoint) shift; exec "$@" ;;
init) shift; cd /opt/data; HOME=/opt/data exec s6-setuidgid hermes hermes "$@" ;;
esac
# As s6-overlay does it: the scanner is process 1, and Hermes's own boot script gives it the gateways.
shift
mkdir -p /run/s6/basedir /run/service
chown hermes: /run/service
(
    until [ -p /run/service/.s6-svscan/control ]; do sleep 0.02; done
    chown -R hermes: /run/service/.s6-svscan
    cd /opt/data
    export HOME=/opt/data
    s6-setuidgid hermes python -m hermes_cli.container_boot
    s6-svscanctl -a /run/service
    until s6-svok /run/service/gateway-default; do sleep 0.02; done
    exec s6-setuidgid hermes hermes "$@"
) &
exec s6-svscan /run/service
