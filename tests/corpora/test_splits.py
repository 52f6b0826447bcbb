import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import KNeighborsClassifier

from emolet.corpora.duplicates import link
from emolet.corpora.splits import make_final_split, make_split, with_rare_labels
from emolet.errors import InputError


def manifest(speakers=10, takes=10, labels="abcd"):
    rows = [
        (f"{speaker:03}{label}{take:02}", f"{speaker:03}", label)
        for speaker in range(speakers)
        for label in labels
        for take in range(takes)
    ]
    return pd.DataFrame(rows, columns=["clip_id", "speaker", "label"])


def held_out(split, column="clip_id"):
    return frozenset(split.loc[split["part"] == "test", column])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(2, 20), min_size=5, max_size=12),
    folds=st.integers(2, 5),
    round_=st.integers(0, 2),
    protocol=st.sampled_from(["speaker", "random"]),
)
def test_a_round_tests_each_clip_once_and_leaks_nothing(sizes, folds, round_, protocol):
    rng = np.random.default_rng(sizes)
    speakers = np.repeat(np.arange(len(sizes)), sizes).astype(str)
    clips = pd.DataFrame({"speaker": speakers, "label": rng.choice(list("abc"), len(speakers))})
    clips["clip_id"] = [f"{index:03}" for index in clips.index]
    clips["original"] = clips["speaker"] + "-" + rng.integers(30, size=len(clips)).astype(str)
    tested = []
    for seed in range(round_ * folds, (round_ + 1) * folds):
        split = make_split(clips, protocol, folds, seed)
        shuffled = make_split(clips.sample(frac=1, random_state=seed), protocol, folds, seed)
        pd.testing.assert_frame_equal(split, shuffled)
        assert set(split["part"]) == {"train", "validation", "test"}
        assert (
            split.groupby(clips["speaker" if protocol == "speaker" else "original"])["part"].nunique().max()
            == 1
        )
        tested += held_out(split)
    assert sorted(tested) == list(clips["clip_id"])


@pytest.mark.parametrize("protocol", ["speaker", "random"])
@pytest.mark.parametrize(("folds", "train"), [(10, 80), (5, 70), (2, 40)])
def test_validation_is_a_tenth_of_every_class_whatever_the_folds(protocol, folds, train):
    clips = manifest()
    counts = pd.crosstab(clips["label"], make_split(clips, protocol, folds, seed=1)["part"])
    assert counts.drop_duplicates().to_dict("records") == [
        {"test": 90 - train, "train": train, "validation": 10}
    ]


@pytest.mark.parametrize("protocol", ["speaker", "random"])
def test_a_second_round_has_new_folds(protocol):
    rounds = [
        {held_out(make_split(manifest(), protocol, 3, s)) for s in seeds} for seeds in (range(3), range(3, 6))
    ]
    assert rounds[0].isdisjoint(rounds[1])


def test_one_label_a_speaker_scores_chance_unless_voices_are_mixed():
    clips = manifest(speakers=120, takes=5, labels="x")
    voice = clips["speaker"].astype(int).to_numpy()
    rng = np.random.default_rng(0)
    clips["label"] = rng.permutation(list("abcd") * 30)[voice]
    features = rng.normal(size=(120, 8))[voice]

    def score(protocol, seed):
        part = make_split(clips, protocol, 5, seed)["part"]
        model = KNeighborsClassifier(1).fit(features[part == "train"], clips["label"][part == "train"])
        return model.score(features[part == "test"], clips["label"][part == "test"])

    assert np.mean([score("speaker", seed) for seed in range(5)]) == pytest.approx(0.25, abs=0.1)
    assert score("random", 0) > 0.95


def test_validation_does_not_take_the_only_speaker_of_a_class():
    clips = manifest(speakers=4, takes=2)
    clips.loc[0, "label"] = "rare"
    assert {make_final_split(clips, seed).loc[0, "part"] for seed in range(12)} == {"train"}


def test_validation_does_not_take_a_huge_group():
    clips = manifest(takes=2)
    clips.loc[clips["speaker"] < "005", "speaker"] = "huge"
    assert {(make_final_split(clips, seed)["part"] == "validation").sum() for seed in range(12)} == {8}


def test_the_final_split_holds_out_groups_or_else_clips():
    clips = manifest()
    split = make_final_split(clips)
    assert split.groupby("part")["speaker"].nunique().to_dict() == {"train": 9, "validation": 1}
    split = make_final_split(clips.assign(speaker=""))
    assert split["part"].value_counts().to_dict() == {"train": 360, "validation": 40}
    split = make_final_split(manifest(speakers=2))
    assert split["part"].value_counts().to_dict() == {"train": 72, "validation": 8}


def test_the_official_split_is_kept_and_gains_validation_from_training():
    clips = manifest()
    clips["part"] = np.where(clips["speaker"] < "002", "test", "train")
    split = make_split(clips, "official", 10, seed=3)
    assert held_out(split, "speaker") == {"000", "001"}
    assert split.groupby("part")["speaker"].nunique().to_dict() == {"test": 2, "train": 7, "validation": 1}
    pd.testing.assert_frame_equal(make_split(clips.assign(part=split["part"]), "official", 10, seed=4), split)


def test_an_official_split_that_shares_its_speakers_trains_on_them_all():
    clips = manifest()
    clips["part"] = np.where(clips["clip_id"].str.endswith("00"), "test", "train")
    split = make_split(clips, "official", 1, seed=0)
    assert set(split.query("part == 'train'")["speaker"]) == set(clips["speaker"])
    assert (split["part"] == "validation").sum() == len(clips) // 10
    assert split.query("part == 'validation'")["speaker"].nunique() > 1


@pytest.mark.parametrize(
    ("clips", "protocol", "folds", "message"),
    [
        (manifest(speakers=4), "speaker", 5, "set `folds: 4`"),
        (manifest(speakers=3), "speaker", 2, "set `folds: 3`"),
        (manifest(speakers=2), "speaker", 2, "needs 3 separate speakers"),
        (manifest().assign(speaker=""), "speaker", 5, "overstates the accuracy on new speakers"),
        (manifest(), "official", 5, "needs a `split` column"),
        (manifest(), "speakers", 5, "did you mean 'speaker'"),
        (
            manifest(3, 1, "a").assign(original=["t", "t", "u"]),
            "random",
            2,
            "two speakers: 000a00 .* and 001a00",
        ),
        (manifest(1, 1, "ab").assign(original="t", part=["train", "test"]), "official", 2, "two parts"),
    ],
)
def test_impossible_splits_are_refused(clips, protocol, folds, message):
    with pytest.raises(InputError, match=message):
        make_split(clips, protocol, folds, seed=0)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=15))
def test_linked_sets_are_connected_components(items):
    keys = np.array(items)
    names = [f"{len(items) - index:02}" for index in range(len(items))]
    components = connected_components(((keys[:, None] == keys) & (keys > 0)).any(axis=2))[1]
    expected = pd.Series(names).groupby(components).transform("min")
    assert link(names, keys[:, 0].tolist(), keys[:, 1].tolist()) == expected.tolist()


def test_rare_labels_thin_out_training_and_validation_but_not_the_test():
    clips = manifest()
    whole = make_split(clips, "speaker", 5, 0)
    thin = with_rare_labels(whole, clips.sample(frac=1, random_state=0), {"A": 0.1, "b": 0.001}, 0)
    counts = pd.crosstab(thin["part"], clips["label"]).T.to_dict("list")
    assert counts == {
        "test": [20, 20, 20, 20],
        "train": [7, 1, 70, 70],
        "unused": [72, 78, 0, 0],
        "validation": [1, 1, 10, 10],
    }
    assert ((thin["part"] == whole["part"]) | (thin["part"] == "unused")).all()
    with pytest.raises(InputError, match=r"rare_labels: .*'e'"):
        with_rare_labels(whole, clips, {"e": 0.1}, 0)
