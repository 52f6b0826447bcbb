"""The targets publish and published, run as users run them."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.pipeline import study

ROOT = Path(__file__).parents[2]


def snakemake(folder, *arguments, status=0):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *arguments,
        "--snakefile",
        ROOT / "Snakefile",
        "--cores",
        "8",
    ]
    done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout
    return done.stdout


def rules(output):
    return set(study.rules(output))


def test_published_needs_no_audio_trains_nothing_and_follows_its_cells(tmp_path):
    cells = shutil.copytree(ROOT / "tests/evaluation/stored", tmp_path / "results/published")
    output = snakemake(tmp_path, "published", "-F", "--report", "archive.html", "--report-after-run")
    assert rules(output) == {"write_published_parts", "write_report", "published"}
    assert {path.name for path in (tmp_path / "results").iterdir()} == {"published", "paper"}
    for name in ("report.html", "tables/table3.tex", "figures/learned_emodb_speaker_lfst.pdf"):
        assert (tmp_path / "results/paper" / name).stat().st_size
    assert "confusion_emodb_speaker.png" in (tmp_path / "archive.html").read_text(encoding="utf-8")

    assert not rules(snakemake(tmp_path, "published", "-n"))
    assert rules(snakemake(tmp_path, "published", "-n", "--config", "reference=stft")) == rules(output)
    shutil.rmtree(cells / "emodb/speaker/stft")
    assert rules(snakemake(tmp_path, "published", "-n")) == rules(output)


def test_publish_never_trains_and_published_says_when_there_is_nothing(tmp_path):
    output = snakemake(tmp_path, "publish", "-F")
    assert rules(output) == {"list_cells", "publish"} and "not finished yet" in output
    assert "there are no cells in results/published" in snakemake(tmp_path, "published", status=1)
