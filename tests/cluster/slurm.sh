#!/usr/bin/env bash
# Runs the Slurm job scripts under a one-node Slurm of its own, on loopback.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require slurmctld slurmd munged jq

daemons=()
finish() {
  local status=$?
  ((status == 0)) || tail -n 30 ./*.log ./*.out || true
  timeout 5 scancel --user root || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT

chmod 755 .
head -c 128 /dev/urandom >key
chmod 600 key
mkdir state spool
touch gpu0 gpu1
export SLURM_CONF=$scratch/slurm.conf
host=$(hostname -s)
port=$((20000 + $$ % 5000 * 2))
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/ctld.pid
SlurmdPidFile=$scratch/d.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=all Nodes=$host Default=YES
CONF
echo "Name=gpu File=$scratch/gpu[0-1]" >gres.conf
munged --foreground --force --key-file "$scratch/key" --socket "$scratch/munge.socket" \
  --pid-file "$scratch/munge.pid" --seed-file "$scratch/seed" >munge.log 2>&1 &
daemons+=($!)
within 10 test -S munge.socket
slurmctld -D >ctld.log 2>&1 &
daemons+=($!)
slurmd -D >d.log 2>&1 &
daemons+=($!)
is_idle() { [[ $(sinfo -h -o %T) == idle ]]; }
within 60 is_idle

submit() {
  sbatch --parsable --ntasks-per-node=2 --gpus-per-node=2 --cpus-per-task=1 "$jobs/$1" "${@:2}" --device cpu
}
shows() { [[ $(scontrol show job "$1") == *$2* ]]; }

# A lone process runs in a step, and copies that srun has not joined say so.
srun --mpi=none -n 1 strake solve poisson7:8 --device cpu | grep 'ran on      1 rank'
(srun --mpi=none -n 2 strake solve poisson7:8 --device cpu 2>&1 || true) | grep 'each is alone'

run_scripts() {
  job=$(submit slurm-solve.sh poisson7:16 -o x.mtx)
  within 60 shows "$job" JobState=COMPLETED
  grep 'ran on      2 ranks' "slurm-$job.out"

  job=$(submit slurm-requeue.sh laplace2d:600 --precond none --method cg --checkpoint-interval 0.2)
  within 60 test -e "strake-$job.checkpoint"
  scancel --batch --signal USR1 "$job"
  within 120 shows "$job" JobState=COMPLETED
  shows "$job" Restarts=1
  jq -e '.status == "converged" and .resumed and .ranks == 2' "strake-$job.json"
  [[ ! -e strake-$job.checkpoint ]]

  job=$(WEAK_SIDE=16 STRONG_SIDE=24 submit slurm-scaling.sh)
  within 60 shows "$job" JobState=COMPLETED
  grep '^"weak",2,8000,800,' "strake-$job.csv"

  job=$(SOCKET=$scratch/s.sock submit slurm-serve.sh)
  within 60 test -S s.sock
  strake solve poisson7:16 --server s.sock --json | jq -e '.status == "converged" and .ranks == 2'
  strake stop --server s.sock
  within 60 shows "$job" JobState=COMPLETED
}

# A launcher that exits with 0 but leaves no report has failed, and the checkpoint must stay.
echo kept >earlier.checkpoint
job=$(LAUNCHER=true CHECKPOINT=earlier.checkpoint submit slurm-requeue.sh poisson7:8)
within 60 shows "$job" JobState=FAILED
grep kept earlier.checkpoint
job=$(LAUNCHER=true submit slurm-solve.sh poisson7:8)
within 60 shows "$job" ExitCode=3:0

# A solve that fails keeps its status and its report, and a report may be JSON.
job=$(submit slurm-solve.sh poisson7:16 --max-iterations 1)
within 60 shows "$job" ExitCode=1:0
grep '^status ' "slurm-$job.out"
job=$(submit slurm-solve.sh poisson7:8 --json)
within 60 shows "$job" JobState=COMPLETED
grep '"status": "converged"' "slurm-$job.out"

run_scripts
# MPICH speaks PMI-2, and Open MPI speaks PMIx.
protocol=pmi2
! has_open_mpi || protocol=pmix
LAUNCHER="srun --mpi=$protocol" run_scripts
