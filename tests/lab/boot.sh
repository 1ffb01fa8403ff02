# A machine's PID 1, in fresh namespaces. Its root is a copy-on-write view of the real one, with changes
# kept in memory, so nothing done inside reaches the real disk. Prints "ready PID", with its real pid.
# Usage: boot.sh HOSTNAME INIT [FOLDER PLACE]...    Each real FOLDER is also seen at PLACE.
set -eu
name=$1 init=$2
shift 2
read -r real_pid _ </proc/self/stat
umask 022

scratch=/dev/shm
root=$scratch/root
mount -t tmpfs -o mode=755 scratch $scratch
layers=0
overlay() {
    layer=$scratch/$((layers += 1))
    mkdir -p $layer/upper $layer/work "$root$2"
    mount -t overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work,metacopy=on" overlay "$root$2"
}

overlay / /
for folder in dev home root run tmp var/tmp var/log; do
    mount -t tmpfs -o mode=755 tmpfs $root/$folder
done
while [ $# -gt 0 ]; do
    overlay "$1" "$2"
    parent=$2
    while parent=${parent%/*} && [ "$parent" ]; do chmod o+x "$root$parent"; done
    shift 2
done

cd $root
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/std* dev/
mkdir -p dev/pts dev/shm run/sshd
ln -s pts/ptmx dev/ptmx
chmod 1777 tmp var/tmp dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
mount -t proc proc proc
echo "$name" >proc/sys/kernel/hostname
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
pivot_root . mnt
umount --lazy /mnt

# From here on, paths are the machine's own. Forget what belongs to the real one.
cd /etc
rm -rf /.dockerenv /usr/local/bin/hermes /var/lib/systemd hermes pip.conf xdg/pip uv resolv.conf \
    hosts hostname machine-id profile.d/* sudoers.d/* ssh/ssh_host_* ssh/*_config.d/* systemd/system/* systemd/user/*
sed -i -E '/^[^:]*:[^:]*:[0-9]{4}:/d' passwd group
sed 's/:.*/:*:::::::/' passwd >shadow
printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n' "$name" >hosts
echo "$name" >hostname
tr -d - </proc/sys/kernel/random/uuid >machine-id
cd /

if [ "$init" = systemd ]; then
    # None of the distribution's boot units or generators is left: only the bus and the journal.
    cd /lib/systemd
    mkdir /run/units
    cp system/dbus.s* system/systemd-journald.s* system/systemd-journald-dev-log.socket /run/units
    mount --bind /run/units system
    mount -t tmpfs tmpfs system-generators
    for target in sysinit basic network-online shutdown; do echo '[Unit]' >system/$target.target; done
    printf '[Unit]\nWants=dbus.service systemd-journald.service\n' >system/multi-user.target
    printf '[Journal]\nReadKMsg=no\nAudit=\n' >/etc/systemd/journald.conf
    cd /
    set -- setpriv --bounding-set=-sys_module,-sys_time,-sys_rawio,-sys_boot,-mknod,-audit_control \
        env container=lab /lib/systemd/systemd --unit=multi-user.target
else
    set -- env --ignore-signal=CHLD sleep infinity  # With SIGCHLD ignored, the kernel reaps orphans.
fi
echo "ready $real_pid"
exec "$@" >/dev/null 2>&1 3<&-
