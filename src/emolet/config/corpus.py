"""One entry of the config's `corpora:` map."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from emolet.config.settings import Settings, unknown
from emolet.errors import InputError

type Channel = int | Literal["mix"]

FOLDER_ROLES = ("label", "speaker", "group", "split", "any")

_NAMED_CHANNELS: dict[str, Channel] = {"left": 0, "l": 0, "right": 1, "r": 1, "mix": "mix"}


def parse_channel(given: object) -> Channel:
    """Read a channel as users write it: a number from 0, `left`, `right` or `mix`."""
    text = str(given).strip().lower()
    if number := re.fullmatch(r"(\d{1,4})([.,]0+)?", text):
        return int(number[1])
    if text not in _NAMED_CHANNELS:
        raise InputError(f"'{given}' is not a channel; write left, right, mix or a number from 0")
    return _NAMED_CHANNELS[text]


def _web_address(given: str) -> str:
    if not re.match(r"(?i)https?://[^/]", given):
        raise ValueError(f"'{given}' is not an http or https address; a copy on disk goes under `path`")
    return given


def _with_algorithm(given: str) -> str:
    digits = given.lower().rpartition(":")[2]
    algorithm = {32: "md5", 40: "sha1", 64: "sha256"}.get(len(digits))
    if algorithm is None or not re.fullmatch(f"({algorithm}:)?[0-9a-f]+", given.lower()):
        raise ValueError(f"'{given}' is not an MD5, SHA-1 or SHA-256 checksum, such as md5:9d21...")
    return f"{algorithm}:{digits}"


def _folder_roles(given: str) -> str:
    roles = given.strip("/").split("/")
    for role in roles:
        if role not in FOLDER_ROLES:
            raise ValueError(unknown("role", role, FOLDER_ROLES))
        if role != "any" and roles.count(role) > 1:
            raise ValueError(f"'{given}' has {role} twice; write any for a level that has no role")
    return "/".join(roles)


def _one_or_several(given: Any) -> Any:
    return [given] if isinstance(given, str | int) else given or None


UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Address = Annotated[str, AfterValidator(_web_address)]
Checksum = Annotated[str, AfterValidator(_with_algorithm)]


class Columns(Settings):
    """The headers of a table of labels. None finds a column by its usual names, and "" ignores it."""

    file: str | None = None
    label: str | None = None
    speaker: str | None = None
    group: str | None = None
    start: str | None = None
    end: str | None = None
    duration: str | None = None  # of a span that has a start and no end
    channel: str | None = None
    split: str | None = None
    language: str | None = None


class CorpusSettings(Settings):
    """Where a corpus is and how to read it. `catalogue.resolve_corpus` fills in what is left as None."""

    reader: str | None = None
    """A built-in corpus, `table`, `folders` or `unlabelled`. Usually the other keys tell."""
    path: UserPath | None = None
    """The corpus's folder. With a table, where its paths start."""
    manifest: UserPath | None = None
    """The table of labels."""
    url: Annotated[tuple[Address, ...] | None, BeforeValidator(_one_or_several)] = None
    """One address or a list, in place of the publisher's."""
    checksum: Annotated[tuple[Checksum, ...] | None, BeforeValidator(_one_or_several)] = None
    """An MD5, SHA-1 or SHA-256 for each address."""

    columns: Columns = Columns()
    """The header for each role, as in `{label: Gefühl}`. `''` ignores that column."""
    sheet: str | None = None
    """Of a workbook: by default the only sheet with a table."""
    encoding: str = "utf-8"
    """Of a text table. It is never guessed."""
    layout: Annotated[str, AfterValidator(_folder_roles)] | None = None
    """The role of each level of folders, as in `speaker/label`: by default `label`."""

    merge_labels: dict[str, str] = Field(default_factory=dict)
    """Renames or merges labels, as in `{excited: happy}`."""
    drop_labels: tuple[str, ...] = ()
    """Leaves out the clips with these labels."""
    drop_incomplete: bool = False
    """Leaves out clips that lack their label, speaker, group or split."""
    real_labels: tuple[str, ...] = ()
    """Classes that look like placeholders or lists, such as `unknown`."""
    real_speakers: tuple[str, ...] = ()
    """Speakers or groups that look like placeholders, such as `Nan`."""
    numeric_labels: bool = False
    """Whether each number in the label column is a class."""
    channel: Annotated[Channel, BeforeValidator(parse_channel)] | None = None
    """`left`, `right`, `mix` or a number from 0. Required if the channels differ."""
    max_clips: int | None = Field(None, ge=1)
    """Takes a sample by clip id: 10,000 for TED-LIUM and CSS10, 100,000 for LibriSpeech."""
    max_unusable: float | None = Field(None, ge=0, le=0.5)
    """The share of bad clips to skip: 0, or 0.01 for published corpora of over 10,000 clips."""
    clusters: int | None = Field(None, ge=2, le=100)
    """Replaces the labels with this many clusters of the clips' descriptors."""
    cluster_share: float = Field(0.1, gt=0, le=0.5)
    """The share of clips on which the clusters are fitted."""

    sample_rate: int | None = Field(None, ge=4_000, le=384_000)
    """By default the corpus's lowest, within 8 to 16 kHz; 8 kHz for telephone audio."""
    speech: bool | None = None
    """Whether clips are cut to their speech: by default, if most of them hold speech."""
    trim_silence: bool | None = None
    """Without `speech`, cuts ends that are 40 dB below the loudest part. On for RAVDESS."""
    telephone: bool = False
    """Simulates a telephone line: 8 kHz, 300 to 3,400 Hz, G.711 mu-law."""
    folds: int | None = Field(None, ge=2)
    """Overrides the study's `folds`. It is 5 for IEMOCAP."""
    rare_labels: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(default_factory=dict)
    """Training and validation keep only a share of these classes, as in `{sad: 0.1}`. Tests keep all."""
