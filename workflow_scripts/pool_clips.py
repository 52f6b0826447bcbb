from pathlib import Path

from emolet.pipeline.script import run


def main(audio: list[Path], clips: list[Path], settings: dict, output: Path) -> None:
    """Join datasets in one manifest. SETTINGS name the `datasets`, in order, and may choose `classes`."""
    from emolet.corpora.pool import write_pool

    folders = dict(zip(settings["datasets"], zip(audio, clips, strict=True), strict=True))
    write_pool(folders, settings.get("classes"), output)


run(main)
