"""The built-in corpora. Each is a module of `readers` and an entry here, with its default settings."""

from typing import Any

# Nobody has heard every clip of a large corpus, and its users cannot mend the few bad ones.
_LARGE = {"max_unusable": 0.01}
_GOOGLE = "https://storage.googleapis.com/download.tensorflow.org/data"

CORPORA: dict[str, dict[str, Any]] = {
    "demo": {"speech": False},
    "emodb": {
        "url": "https://zenodo.org/records/7447302/files/emodb.zip",
        "checksum": "md5:9d21362dbc5676ef3ab4745d83ced0db",
    },
    "ravdess": {
        "url": "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
        "checksum": "md5:bc696df654c87fed845eb13823edef8a",
        "trim_silence": True,
    },
    "iemocap": {"folds": 5},
    "cremad": {},
    "fsdd": {"url": "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/v1.0.10.zip"},
    "audiomnist": {"url": "https://github.com/soerenab/AudioMNIST/archive/master.tar.gz", **_LARGE},
    "speech_commands": {
        "url": f"{_GOOGLE}/speech_commands_v0.02.tar.gz",
        "checksum": "sha256:af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
        **_LARGE,
    },
    "speech_commands_v1": {
        "url": f"{_GOOGLE}/speech_commands_v0.01.tar.gz",
        "checksum": "sha256:743935421bb51cccdb6bdd152e04c5c70274e935c82119ad7faeec31780d811d",
        **_LARGE,
    },
    # These three are not speech, for which the automatic choice of a rate is made.
    "fsdkaggle2018": {
        "url": [
            f"https://zenodo.org/records/2552860/files/FSDKaggle2018.{part}.zip"
            for part in ("audio_train", "audio_test", "meta")
        ],
        "checksum": [
            "md5:a8b47ff4b52022c178f88fa5c6f080d0",
            "md5:f85c8665c3fc39311ea1b748e194a81d",
            "md5:f16828ac8be0e5285b9175a12f90d784",
        ],
        "sample_rate": 16_000,
        "speech": False,
        **_LARGE,
    },
    "birdvox": {
        "url": [
            f"https://zenodo.org/record/1226427/files/BirdVox-70k_unit{unit:02}.hdf5"
            for unit in (1, 2, 3, 5, 7, 10)
        ],
        "sample_rate": 24_000,
        "speech": False,
        **_LARGE,
    },
    "docc10": {"sample_rate": 200_000, "speech": False, **_LARGE},
    # The numbers of classes are the dual-stream paper's, and the sizes near those of its Table 5.
    "librispeech": {
        "url": [
            f"https://www.openslr.org/resources/12/{subset}.tar.gz"
            for subset in ("train-clean-100", "dev-clean", "test-clean")
        ],
        "checksum": [
            "sha256:d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
            "sha256:76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
            "sha256:39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        ],
        "clusters": 10,
        "max_clips": 100_000,
        **_LARGE,
    },
    "tedlium": {"clusters": 10, "max_clips": 10_000, **_LARGE},
    "css10": {"clusters": 8, "max_clips": 10_000, **_LARGE},
}

# The folds of the `speaker` protocol where the config names none: published ones, or one for each group.
SPEAKER_FOLDS = {"ravdess": 6, "audiomnist": 5, "fsdd": 6, "birdvox": 6}
