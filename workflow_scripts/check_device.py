from emolet.pipeline.gpus import usable_gpus
from emolet.pipeline.script import run


def main(device: str) -> None:
    """Print the GPUs that a local run may use, or refuse a DEVICE that this machine lacks."""
    print(",".join(usable_gpus(device)))


run(main)
