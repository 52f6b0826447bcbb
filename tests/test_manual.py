"""The manual's reference is current, and the examples of the README and the guides work as written.

A block with a `title` is saved under that name. A comment before a block may ask for a dry run, or skip it.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from emolet.config.builtin import SYSTEMS
from tests.media import encode

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "docs/getting-started.md", *sorted(ROOT.glob("docs/guides/*.md")), ROOT / "README.md"]
BLOCK = re.compile(r'(?:<!-- test: ([a-z ]+) -->\n)?^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.S | re.M)
DRY_RUN = 'emolet() { command emolet "$@" --dry-run --quiet all; }\n'
EMOTIONS = {"W": "angry", "F": "happy", "N": "neutral", "T": "sad"}


def test_the_reference_is_what_the_code_gives():
    for path, text in runpy.run_path(ROOT / "docs/generate_reference.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `python docs/generate_reference.py`"


def test_the_manual_names_every_system():
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md"))
    assert [name for name in SYSTEMS if f"`{name}`" not in manual] == []


def with_slurm_plugin():
    if not (plugin := ROOT / "build/slurm-plugin").is_dir():
        pytest.skip("needs Snakemake's plugin for SLURM, which `make test` installs")
    return os.pathsep.join(map(str, [ROOT / "src", plugin]))


@pytest.fixture(scope="module")
def folder(real_data, tmp_path_factory):
    """What the examples take for granted: labelled recordings of five speakers, and a call."""
    root, rows = tmp_path_factory.mktemp("manual"), []
    (root / "calls").mkdir()
    for speaker in ("03", "08", "11", "14", "16"):
        for letter, label in EMOTIONS.items():
            for source in sorted(real_data.glob(f"emodb/wav/{speaker}???{letter}?.wav"))[:1]:
                rows.append((f"calls/{len(rows) + 1:04}.wav", label, f"speaker {speaker}"))
                shutil.copy(source, root / rows[-1][0])
    labels = pd.DataFrame(rows, columns=["file", "label", "speaker"])
    labels.to_csv(root / "labels.csv", index=False)
    labels.to_excel(root / "labels.xlsx", index=False)

    others = sorted(real_data.glob("emodb/wav/1[35]*.wav"))[::20]
    (root / "more_calls").mkdir()
    for source in others:
        shutil.copy(source, root / "more_calls")
    shutil.copy(others[0], root / "new_call.wav")
    speech = np.concatenate([soundfile.read(source)[0] for source in others])[: 16 * 16000]
    (root / "call.m4a").write_bytes(encode("ipod", "aac", speech.reshape(2, -1)))
    return root


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_work(page, folder):
    """All pages share one folder, so a result that several make is computed once."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = 0
    for mark, language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            (folder / title).write_text(text, encoding="utf-8")
        elif language in ("sh", "python") and mark != "skip":
            shell = ["bash", "-ec", DRY_RUN * (mark == "dry run") + text]
            command = shell if language == "sh" else [sys.executable, "-c", text]
            own = environment | ({"PYTHONPATH": with_slurm_plugin()} if "profiles/slurm" in text else {})
            done = subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
            ran += 1
    assert ran
