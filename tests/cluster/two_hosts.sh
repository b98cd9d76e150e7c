#!/usr/bin/env bash
# Solves across two hosts made of network namespaces, and then cuts their link in mid-solve.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require ip unshare jq

near=strake-near-$$ far=strake-far-$$
finish() {
  local space
  for space in "$near" "$far"; do
    ip netns pids "$space" 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$space" 2>/dev/null || true
  done
  rm -rf "$scratch"
}
trap finish EXIT
ip netns add "$near" || exit 77
ip netns add "$far"
ip -n "$near" link add wire type veth peer name wire netns "$far"
number=1
for space in "$near" "$far"; do
  ip -n "$space" address add "192.0.2.$((number++))/24" dev wire
  ip -n "$space" link set wire up
  ip -n "$space" link set lo up
  # Keep-alive covers an idle connection only. One with data under way ends after these retries.
  ip netns exec "$space" tee /proc/sys/net/ipv4/tcp_retries2 <<<4 >/dev/null || exit 77
done

# Stands in for ssh.
cat >agent <<AGENT
#!/usr/bin/env bash
while [[ \$1 == -* ]]; do shift; done
shift
exec ip netns exec $far unshare --uts bash -c "hostname far; \$*"
AGENT
chmod +x agent
if has_open_mpi; then
  flags=(-x OMP_NUM_THREADS=1 --mca plm_rsh_agent "$scratch/agent" --mca btl "tcp,self" --mca pml ob1
    --mca btl_tcp_if_include wire --mca oob_tcp_if_include wire)
else
  flags=(-genv OMP_NUM_THREADS 1 -launcher ssh -launcher-exec "$scratch/agent" -iface wire
    -genv UCX_TLS "tcp,self" -genv UCX_NET_DEVICES wire)
fi
# UCX passes over a device that is not yet running, which can take a second.
is_running() { [[ $(ip -n "$1" link show wire) == *"state UP"* ]]; }
across() {
  within 10 is_running "$near"
  within 10 is_running "$far"
  ip netns exec "$near" timeout -k 5 60 mpirun --host 192.0.2.1,192.0.2.2 -n 2 --bind-to none \
    "${flags[@]}" "$(command -v strake)" "$@" --device cpu
}

across doctor --json | jq -e '[.placement[].host] | unique | length == 2'
across solve poisson7:24 --json | jq -e '.status == "converged" and .ranks == 2'

cut_in_mid_solve() {
  : >err
  ip -n "$near" link set wire up
  # An address lookup that the last cut left unanswered would fail the next connection with it.
  ip -n "$far" neighbour flush dev wire
  across solve laplace2d:1500 --method cg --precond none --progress "$@" >out 2>err &
  within 60 grep -q iteration err
  ip -n "$near" link set wire down
}
no_rank_is_left() {
  local pid
  for pid in $(ip netns pids "$near") $(ip netns pids "$far"); do
    [[ $(cat "/proc/$pid/comm" 2>/dev/null) != strake ]] || return 1
  done
}

# The launcher notices first, and ends the job. MPICH's launcher has no keep-alive to notice by.
if has_open_mpi; then
  OMPI_MCA_oob_tcp_keepalive_time=2 OMPI_MCA_oob_tcp_keepalive_intvl=1 \
    OMPI_MCA_oob_tcp_keepalive_probes=2 cut_in_mid_solve --peer-timeout 50
  status=0
  wait $! || status=$?
  cat err
  ((status != 124 && status != 137)) # These are timeout's own.
  [[ $(<out) != *converged* ]]
  # Open MPI 5's launcher exits with 0 here.
  [[ $(mpirun --version) == *") 5."* ]] || ((status != 0))
  within 20 no_rank_is_left
fi

# The ranks notice first, on both sides.
cut_in_mid_solve --peer-timeout 2
within 20 grep 'lost or stuck' err
within 20 no_rank_is_left
