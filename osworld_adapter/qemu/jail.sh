# Run QEMU, as the root of new user and network namespaces, until it ends or this script's input does.
# Usage, in the VM's folder: jail.sh "PORT..." "ADDRESS..." COMMAND...
set -eu
ports=$1
host=$2
shift 2

# The only loopback that the guest can reach is this one, where nothing but its own ports listen.
ip link set lo up
# Private networks, the ranges where clouds serve their machines' credentials, and the host's public addresses.
# The uplink's own route is more specific, so its gateway and name server stay in reach.
for range in 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 $host; do
  ip route add prohibit "$range"
done

# When this shell ends, the kernel kills everything else in its PID namespace.
# shellcheck disable=SC2016
supervise='
for port in $0; do socat -t 600 "UNIX-LISTEN:$port,fork,unlink-early" "TCP:127.0.0.1:$port" 2>/dev/null & done
trap exit TERM
{ "$@"; kill $$; } &
read -r _'

# Only the VM's folder can be written, so the image cannot.
exec bwrap --unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL --ro-bind / / --bind "$PWD" "$PWD" \
  --dev /dev --dev-bind-try /dev/kvm /dev/kvm --proc /proc \
  --ro-bind-try "$PWD/resolv.conf" "$(realpath /etc/resolv.conf)" \
  sh -c "$supervise" "$ports" "$@"
