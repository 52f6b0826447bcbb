# snakemake --profile config/profiles/slurm --configfile config/paper.yaml
#
# Partitions, account and the way to ask for a GPU are set in the study, under `cluster`. The defaults:
#
#   cluster:
#     gpu_partition: gpu    # training and GAN jobs
#     cpu_partition: null   # the rest; null is the cluster's default partition
#     account: null
#     gpu_option: gpus      # --gpus=1; or gres, for --gres=gpu:1
#
# docs/reference/settings.md has the other keys.
executor: slurm
# The most jobs in the queue at a time.
jobs: 100
# For downloads, splits and tables, which run where Snakemake does.
local-cores: 2
# A time limit uses one up. Each retry resumes from the checkpoint, with twice the time and half more memory.
retries: 5
latency-wait: 60
slurm-requeue: true
# With sacct, the plugin waits for ever where accounting is off, and after a job is cancelled by hand.
slurm-status-command: squeue
