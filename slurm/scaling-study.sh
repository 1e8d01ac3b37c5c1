#!/bin/bash
# Submits a scaling study as batch jobs: one for each number of nodes, with an agent on each node, and a last
# one that gathers them into DIR/scale.h5 and DIR/report.html. Prints that last job's id.
#
#   scaling-study.sh NODES,NODES... DIR FILE [options of weft scale]
#   SBATCH_PARTITION=short SBATCH_TIMELIMIT=30 scaling-study.sh 1,2,4,8 study jobs.yaml --repeat 3 --weak
#
# sbatch takes the partition, account and time limit from its own SBATCH_ variables.
set -euo pipefail

if [ $# -lt 3 ] || ! [[ $1 =~ ^[1-9][0-9]*(,[1-9][0-9]*)*$ ]]; then
  echo "usage: ${0##*/} NODES,NODES... DIR FILE [options of weft scale]" >&2
  exit 2
fi
mapfile -t sizes < <(tr , '\n' <<<"$1" | sort -nu)
folder=$2 file=$3
shift 3
weft=$(command -v weft) || { echo "weft is not in PATH" >&2; exit 2; }
"$weft" check "$file" >/dev/null
(umask 077 && mkdir -p -- "$folder")

# submit NAME NODES [sbatch options] -- COMMAND...; prints the job's id.
submit() {
  local name=$1 options=(--nodes "$2") id
  shift 2
  while [ "$1" != -- ]; do options+=("$1") && shift; done
  shift
  # The words travel as arguments of the script, so that no shell reads them.
  id=$(sbatch --parsable --job-name "weft-scale-$name" --output "${folder//%/%%}/slurm-$name.out" \
    "${options[@]}" /dev/stdin "$@" <<<$'#!/bin/sh\nexec "$@"') || return
  echo "${id%%;*}"
}

jobs=
for nodes in "${sizes[@]}"; do
  jobs+=:$(submit "$nodes" "$nodes" --exclusive --ntasks-per-node 1 -- \
    "$weft" scale --mode run --agents "$nodes" --base "${sizes[0]}" --out "$folder" "$file" "$@")
done
submit collect 1 --dependency "afterany$jobs" -- "$weft" scale --collect --out "$folder"
