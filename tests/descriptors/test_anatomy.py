"""The measure `anatomy`, and the figures that the report draws from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from emolet.config.measures import DescriptorTracksSettings
from emolet.corpora.splits import make_split
from emolet.evaluation.comparisons import read_comparisons
from emolet.measures.descriptor_tracks import descriptor_tracks, track_summary
from emolet.measures.trained_cell import TrainedCell
from emolet.report.papers.descriptor_tracks import sections
from emolet.report.writing import write_files
from tests.evaluation.study import write_study
from tests.references.vowels import utterance
from tests.small_corpus import PITCHES, clips_of


def comparisons_with(wave, folder, **fields):
    file = folder / "anatomy.parquet"
    cells = write_study(folder, {"plain": 0.8, "one": 0.8, "two": 0.8}, seeds=1, **fields)
    pd.DataFrame([{"clip_id": "$x_1$", "label": "sad", **track_summary(wave, 16000)}]).to_parquet(file)
    return read_comparisons([cells[0], *(replace(cell, attachments={"anatomy": file}) for cell in cells[1:])])


def test_the_measure_shows_a_training_clip_whatever_the_order_of_rows(small_corpus, tmp_path):
    clips = clips_of(small_corpus, tmp_path)
    split = make_split(clips.manifest, "speaker", 3, 0)
    subject = TrainedCell(None, None, 0, clips, split, None, {}, None)
    (row,) = descriptor_tracks(subject, DescriptorTracksSettings()).itertuples()
    assert subject.split.set_index("clip_id")["part"][row.clip_id] == "train"
    assert np.nanmedian(row.pitch) == pytest.approx(PITCHES[row.label], rel=0.1)
    clips.manifest = clips.manifest[::-1]
    assert descriptor_tracks(subject, DescriptorTracksSettings())["clip_id"][0] == row.clip_id


def test_a_long_clip_gives_a_small_table_that_starts_at_its_sound(tmp_path):
    wave = np.concatenate([np.zeros(80000), np.random.default_rng(0).standard_normal(160000)])
    row = track_summary(wave, 16000)
    assert 4.5 < row["start"] < 5 and row["seconds"] == 4
    assert sum(np.size(value) for value in row.values()) < 4 * 16000 / 6
    pd.DataFrame([row]).to_parquet(tmp_path / "anatomy.parquet", compression="zstd")
    assert (tmp_path / "anatomy.parquet").stat().st_size < 25_000


def test_the_figures_show_the_clip(tmp_path):
    (section,) = sections(comparisons_with(utterance(), tmp_path, synthetic=True))
    assert all("synthetic" in plot.caption for plot in section.items)
    figures = {plot.name.split("_")[3]: plot.draw() for plot in section.items}

    def at(line, seconds):
        return np.interp(seconds, *line.get_data())

    assert at(figures["pitch"].axes[0].lines[0], [0.15, 1.35]) == pytest.approx([120, 180], abs=1)
    formants = [at(line, 0.15) for line in figures["formants"].axes[0].lines]
    assert formants == pytest.approx([730, 1090, 2440], rel=0.06)
    (removed,) = figures["activity"].axes[1].collections[0].get_paths()
    assert removed.get_extents().intervalx == pytest.approx([0.66, 1.14], abs=0.02)


def test_even_one_silent_sample_can_be_drawn(tmp_path):
    (section,) = sections(comparisons_with(np.zeros(1), tmp_path))
    write_files([section], tmp_path, processes=2)
    assert len(list((tmp_path / "figures").glob("dual_stream_figure*_corpus.png"))) == 5


def test_a_study_without_the_measure_has_no_section(tmp_path):
    assert sections(read_comparisons(write_study(tmp_path, {"plain": 0.8}, seeds=1))) == []
