"""A corpus takes one file and one line."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import emolet
from emolet.corpora import builtin

MODULE = '''
"""Greetings, in files named `<speaker>_<emotion>_<take>.wav`."""

from emolet.corpora.builtin import Corpus
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Recording

CORPUS = Corpus("Greetings", "Welsh", "Jones, 2026", "CC0", speaker_folds=3, defaults={"channel": "left"})


def read(settings, root):
    return list_by_name(root, "[a-z]+_[a-z]+_[0-9]", describe, example="ann_sad_1.wav", expected=12)


def describe(file):
    speaker, emotion, _ = file.stem.split("_")
    return Recording(file, label=emotion, speaker=speaker)
'''
SCRIPT = """
from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import CORPORA
from emolet.corpora.catalogue import customary_folds, resolve_corpus
from emolet.corpora.listing import list_recordings

settings = resolve_corpus("greetings", CorpusSettings(path="audio"))
first = list_recordings(settings, settings.path).recordings[0]
print(CORPORA["greetings"].credit, customary_folds(settings, "speaker"), first.clip_id, first.channel)
"""


def test_no_reader_uses_the_facts_of_its_corpus():
    for name in builtin.CORPORA:
        source = Path(builtin.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        assert len(re.findall(r"\bCORPUS\b", source)) == 1, name
        assert "\ndef read(settings: CorpusSettings, root: Path)" in source, name


def test_a_corpus_takes_one_file_and_one_line(tmp_path, record):
    package = tmp_path / "src/emolet"
    shutil.copytree(Path(emolet.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "corpora/builtin/greetings.py").write_text(MODULE)
    index = package / "corpora/builtin/__init__.py"
    index.write_text(index.read_text().replace('    "emodb",\n', '    "emodb",\n    "greetings",\n'))
    for speaker in ("ann", "bob", "cai"):
        for clip in ("happy_1", "happy_2", "sad_1", "sad_2"):
            record(f"audio/{speaker}_{clip}.wav", channels=2)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert python("-c", SCRIPT) == "Jones, 2026 3 ann_happy_1 0\n"
    report = python("-m", "emolet", "check", "audio", "--reader", "greetings")
    assert "Clips: 12. Classes: 2. Speakers: 3." in report
    assert "Errors: 0. Warnings: 0." in report
