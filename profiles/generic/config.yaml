# For PBS, SGE or LSF: snakemake --profile profiles/generic --config ...
# Keep one scheduler's three lines, and add your queue and account to the first of them.
#
# A status script says `success` only when the scheduler says that the job is over, and `running`
# if it cannot ask. A job that ended badly has no outputs, which Snakemake notices, and retries.
executor: cluster-generic
jobs: 200
local-cores: 2
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
max-status-checks-per-second: 1

# PBS
cluster-generic-submit-cmd: mkdir -p logs && qsub -V -j oe -o logs/ -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
cluster-generic-status-cmd: status-pbs.sh
cluster-generic-cancel-cmd: qdel

# SGE. Not h_vmem, which limits virtual memory: a job maps several times what it uses.
# Without -S, a queue whose shell is csh would read the job script as csh.
#cluster-generic-submit-cmd: mkdir -p logs && qsub -terse -S /bin/sh -V -cwd -j y -o logs/ -l mem_free={resources.mem_mb}M -l h_rt=$(({resources.runtime} * 60))
#cluster-generic-status-cmd: status-sge.sh
#cluster-generic-cancel-cmd: qdel

# LSF. -M only limits memory, and rusage reserves it.
#cluster-generic-submit-cmd: mkdir -p logs && sh -c 'said=$(bsub -o logs/lsf-%J.log -n {threads} -M {resources.mem_mb}MB -R "rusage[mem={resources.mem_mb}MB]" -W {resources.runtime} < "$0") && echo "$said" | grep -oE "^Job <[0-9]+>" | grep -oE "[0-9]+"'
#cluster-generic-status-cmd: status-lsf.sh
#cluster-generic-cancel-cmd: bkill

# Slurm
#cluster-generic-submit-cmd: mkdir -p logs && sbatch --parsable -o logs/slurm-%j.log -c {threads} --mem {resources.mem_mb} -t {resources.runtime}
#cluster-generic-status-cmd: status-slurm.sh
#cluster-generic-cancel-cmd: scancel
