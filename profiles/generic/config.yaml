# For PBS, SGE or LSF: snakemake --profile profiles/generic --config ...
# Keep one scheduler's three lines, and add your queue and account to the first of them.
#
# The status command only asks whether a job is still there. One that ended badly has no outputs,
# which Snakemake notices, and retries.
executor: cluster-generic
jobs: 200
local-cores: 2
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
max-status-checks-per-second: 1

# PBS
cluster-generic-submit-cmd: qsub -V -j oe -o logs/ -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
cluster-generic-status-cmd: sh -c 'qstat "$0" 2>/dev/null | grep -qE " [QRHWE] " && echo running || echo success'
cluster-generic-cancel-cmd: qdel

# SGE
#cluster-generic-submit-cmd: qsub -terse -V -cwd -j y -o logs/ -l h_vmem={resources.mem_mb}M -l h_rt=$(({resources.runtime} * 60))
#cluster-generic-status-cmd: sh -c 'qstat -j "$0" >/dev/null 2>&1 && echo running || echo success'
#cluster-generic-cancel-cmd: qdel

# LSF
#cluster-generic-submit-cmd: sh -c 'bsub -o logs/lsf-%J.log -n {threads} -M {resources.mem_mb}MB -W {resources.runtime} < "$0" | grep -oE "[0-9]+" | head -n 1'
#cluster-generic-status-cmd: sh -c 'bjobs -noheader -o stat "$0" 2>/dev/null | grep -qE "PEND|RUN|SUSP" && echo running || echo success'
#cluster-generic-cancel-cmd: bkill

# Slurm
#cluster-generic-submit-cmd: sbatch --parsable -o logs/slurm-%j.log -c {threads} --mem {resources.mem_mb} -t {resources.runtime}
#cluster-generic-status-cmd: sh -c 'squeue -h -j "$0" 2>/dev/null | grep -q . && echo running || echo success'
#cluster-generic-cancel-cmd: scancel
