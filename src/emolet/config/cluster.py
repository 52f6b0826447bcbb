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
    """For jobs that train on a GPU."""
    cpu_partition: Word | None = None
    """For other jobs: by default the cluster's own default."""
    download_partition: Word | None = None
    """A partition with a network. By default, downloads run where Snakemake does."""
    account: Word | None = None
    """Without one, Snakemake's plugin tries that of your recent jobs."""
    gpu_option: Literal["gpus", "gres"] = "gpus"
    """Whether to ask with `--gpus=1` or `--gres=gpu:1`."""
    gpu_model: str | None = Field(None, pattern=r"^\w[\w.]*$")
    """Such as `a100`."""
    image: str | None = None
    """The image for `--sdm apptainer`."""

    time_factor: PositiveFloat = 1.0
    """Multiplies the time that jobs ask for."""
    memory_factor: PositiveFloat = 1.0
    """Multiplies the memory that jobs ask for."""
    max_minutes: int = Field(24 * 60, ge=5)
    """The most time that a job asks for. Set it to your partition's limit."""
    max_memory_gb: PositiveFloat = 60.0
    """The most memory that a job asks for."""
    cells_per_job: PositiveInt = 1
    """Trains up to so many short cells of one system in one SLURM job."""

    jobs_per_gpu: PositiveInt = 1
    """How many jobs share a GPU on one machine, without SLURM."""
    warm_start: bool = True
    """On one machine, whether jobs are forked from a process that has imported their libraries."""
