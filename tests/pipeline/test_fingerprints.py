"""Which cells a change renames, and so reruns."""

import shutil
from pathlib import Path

import pytest
import soundfile
from emolet.pipeline.graph import Graph

from emolet.config.study import Study
from emolet.pipeline import fingerprints

SYSTEMS = {"stft", "leaf", "lfst"}
SOURCE = Path(__file__).parents[2] / "src"


@pytest.fixture
def changed(small_corpus, tmp_path, monkeypatch):
    """Copies code and corpus, and gives a function that returns the cells that are new since then."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_corpus.parent, "corpus")
    monkeypatch.setattr(fingerprints, "_SOURCE", Path(shutil.copytree(SOURCE, tmp_path / "src")))

    def forget():
        fingerprints.code_fingerprint.cache_clear()
        fingerprints.methods_fingerprint.cache_clear()
        fingerprints._read.cache_clear()

    def cells(**changes):
        forget()
        config = {
            "corpora": {"mine": {"manifest": "corpus/labels.csv"}},
            "systems": sorted(SYSTEMS),
            "seeds": 2,
        }
        return {
            cell.file: (cell.name, cell.split.seed) for cell in Graph(Study.parse(config | changes)).cells
        }

    before = cells()
    yield lambda **changes: {cell for file, cell in cells(**changes).items() if file not in before}
    forget()


def of(*systems):
    return {(system, seed) for system in systems for seed in (0, 1)}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


def test_settings(changed):
    assert changed(frontend={"orders": 5}) == of("lfst")
    assert changed(training={"epochs": 3}) == changed(folds=3) == of(*SYSTEMS)
    assert changed(seeds=3) == {(system, 2) for system in SYSTEMS}
    assert changed(threads=2, model={"film": True}) == set()


def test_a_label(changed):
    edit("corpus/labels.csv", ",low,", ",high,")
    assert changed() == of(*SYSTEMS)


def test_an_audio_file(changed):
    wave, rate = soundfile.read("corpus/0-0-0.wav")
    soundfile.write("corpus/0-0-0.wav", wave[::-1], rate)
    assert changed() == of(*SYSTEMS)


def test_a_moved_corpus(changed):
    Path("corpus").rename("elsewhere")
    assert changed(corpora={"mine": {"manifest": "elsewhere/labels.csv"}}) == set()


@pytest.mark.parametrize(
    ("module", "addition", "systems"),
    [
        ("frontends/baselines/pcen", "X = 1", ["leaf"]),
        ("frontends/engine/plan", "X = 1", ["leaf", "lfst"]),
        ("models/stee/encoder", "X = 1", SYSTEMS),
        ("corpora/readers/table", "X = 1", SYSTEMS),
        ("corpora/builtin/emodb", "X = 1", []),
        ("evaluation/bootstrap", "X = 1", []),
        ("report/figures/maps", "X = 1", []),
        ("models/stee/encoder", '# A comment.\n"""A docstring."""', []),
    ],
)
def test_code(changed, module, addition, systems):
    with Path(f"src/emolet/{module}.py").open("a") as file:
        file.write(f"\n{addition}\n")
    assert changed() == of(*systems)


def test_a_method_of_settings(changed):
    edit(
        "src/emolet/config/builtin/filter_banks.py", "len(set(self.frozen)) < 4", "len(set(self.frozen)) <= 3"
    )
    assert changed() == of("lfst")
    edit("src/emolet/config/kinds.py", "max(1, round(", "max(1, int(")
    assert changed() == of(*SYSTEMS)
