#!/bin/bash
# An agent on each core, wherever Slurm finds one free. For one-core tasks on a crowded machine, and for
# studies of Weft itself. No task can be larger than its agent.
#
#   sbatch [Slurm options] rank-per-core.sbatch [options of weft run] FILE...
#
# To continue a run that was cut short, submit it again with --resume --out DIR.
#SBATCH --job-name=weft
#SBATCH --ntasks=8
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=1000M
#SBATCH --time=1:00:00
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --signal=USR1@120

# Load the modules that Weft was built with, and those that the tasks need, here.

# Only srun knows how many cores each node gave. MPICH needs --mpi=pmi2.
exec srun --mpi=pmix --overlap --no-kill --kill-on-bad-exit=0 weft run "$@"
