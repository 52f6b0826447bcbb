# One machine with one or more GPUs: snakemake --profile config/profiles/gpus --configfile study.yaml
#
# Each training job gets a GPU of its own. CUDA_VISIBLE_DEVICES chooses which ones are used.
# Short cells leave a GPU idle while they start; to put 8 jobs on each, add --config 'cluster={jobs_per_gpu: 8}'.
cores: all
# A retry resumes from the checkpoint.
retries: 1
