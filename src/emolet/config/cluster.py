"""How jobs use a cluster or a machine. Nothing here changes a result."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from emolet.config.settings import Settings

# oneDNN and PyTorch each keep 1,024 kernels, a few for each length of audio. Scattered over the heap, they
# make it grow by hundreds of MB. PyTorch reads these variables when it first convolves.
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}

# These end up in a command line of sbatch.
Word = Annotated[str, Field(pattern=r"^\w[\w.,@+-]*$")]


class ClusterSettings(Settings):
    gpu_partition: Word = "gpu"
    cpu_partition: Word | None = None  # None is the cluster's default one.
    download_partition: Word | None = None  # None downloads where Snakemake runs.
    account: Word | None = None
    gpu_option: Literal["gpus", "gres"] = "gpus"
    gpu_model: str | None = Field(None, pattern=r"^\w[\w.]*$")
    image: str | None = None  # For `--sdm apptainer`.

    time_factor: PositiveFloat = 1.0
    memory_factor: PositiveFloat = 1.0
    max_minutes: int = Field(24 * 60, ge=5)
    max_memory_gb: PositiveFloat = 60.0
    cells_per_job: PositiveInt = 1

    jobs_per_gpu: PositiveInt = 1  # On one machine, without SLURM.
    warm_start: bool = True  # There too: fork jobs from a process that has imported their libraries.
