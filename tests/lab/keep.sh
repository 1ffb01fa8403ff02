# Keeps one machine alive until stdin closes, then removes every trace of it.
# The kernel closes stdin when the test process dies, however it dies.
# Usage: keep.sh CGROUP COMMAND...    COMMAND becomes the machine's PID 1.
mkdir "$1" || exit
exec 3<&0  # A background job gets no stdin unless it is handed over.

# The first child of this inner shell is PID 1. Its death ends every process, mount and link of the machine.
unshare --pid sh -c '
    cgroup=$1; shift
    (echo 0 >"$cgroup/cgroup.procs" && exec unshare --mount --net --uts --ipc --cgroup "$@") &
    exec >/dev/null 2>&1
    read -r _
    kill -KILL $!
    wait
' keep "$@" <&3 &
exec >/dev/null 2>&1
wait

find "$1" -depth -type d -delete
