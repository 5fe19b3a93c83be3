# Fill in the partition and the account, then: snakemake --profile profiles/slurm --config ...
executor: slurm
jobs: 200
local-cores: 2
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
default-resources:
  slurm_partition: YOUR_PARTITION
  slurm_account: YOUR_ACCOUNT
