#!/bin/sh
# Slurm forgets a job some minutes after it ends. `sbatch --parsable` may add ";CLUSTER" to an id.
case $(squeue --noheader --states all --format %T --jobs "${1%%;*}" 2>&1) in
    COMPLETED | *"Invalid job id"*) echo success ;;
    BOOT_FAIL | CANCELLED | DEADLINE | FAILED | NODE_FAIL) echo failed ;;
    OUT_OF_MEMORY | PREEMPTED | TIMEOUT) echo failed ;;
    *) echo running ;;
esac
