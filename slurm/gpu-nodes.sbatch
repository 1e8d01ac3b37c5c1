#!/bin/bash
# An agent on each node, which hands the node's GPUs out to tasks. A task gets one unless it says `gpus: N`,
# and finds it in CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES.
#
#   sbatch [Slurm options] gpu-nodes.sbatch [options of weft run] FILE...
#
# To continue a run that was cut short, submit it again with --resume --out DIR.
#SBATCH --job-name=weft
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --gres=gpu:2
#SBATCH --time=1:00:00
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --signal=B:USR1@120

# Load the modules that Weft was built with, and those that the tasks need, here.

# exec, because the warning goes to this process alone.
exec weft run --task-gpus 1 "$@"
