#!/bin/bash
# Times short tasks on three whole nodes, from submission until the queue is empty: under Weft, as job steps
# and as a job array. It submits to whatever Slurm it finds, and expects to be the user's only work there.
#
#   slurm/local-cluster.sh benchmarks/slurm_tasks.sh build/weft [TASKS]
set -euo pipefail

weft=$(realpath "${1:?usage: ${0##*/} WEFT [TASKS]}")
tasks=${2:-1000}
scratch=$(mktemp -d -p .)
trap 'rm -rf "$scratch"' EXIT

measure() {
  sleep 4 # Slurm schedules at once only if it has not just done so.
  local name=$1 began=${EPOCHREALTIME/./}
  shift
  (cd "$scratch" && "$@" >/dev/null)
  while [ -n "$(squeue --me --noheader)" ]; do sleep 0.1; done
  printf '%-12s %8d ms\n' "$name" $(((${EPOCHREALTIME/./} - began) / 1000))
}

measure "weft sbatch" "$weft" sbatch --nodes 3 --no-history --out run --array "1-$tasks" -- /bin/true
"$weft" wait "$scratch/run" >/dev/null
measure "srun steps" sbatch --nodes 3 --exclusive --wrap \
  "seq $tasks | xargs -P \$((3 * SLURM_CPUS_ON_NODE)) -I{} srun --nodes 1 --ntasks 1 --exact /bin/true"
measure "job array" sbatch --array "1-$tasks" --output /dev/null --wrap /bin/true
