import hashlib
import io
import sys
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import h5py
import numpy as np
import pytest

from emolet import __version__
from emolet.config.corpus import CorpusSettings
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips
from emolet.corpora.download import download_corpus
from emolet.errors import InputError
from tests.small_corpus import build_clips


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()


def tarred(members):
    """A member whose content is text is a link to that path."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as writer:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            writer.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture
def serve(monkeypatch, pauses):
    """Settings for a corpus of `files` on loopback. The server gives `answers` in turn.

    None hangs up, and a dictionary holds the headers of a refusal. Like Zenodo, it blocks nameless clients.
    """
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    waiting = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["User-Agent"] != f"emolet/{__version__}":
                self.send_error(403)
            elif isinstance(content := waiting.pop(0), dict):
                self.send_response_only(429)
                for name, value in content.items():
                    self.send_header(name, value)
                self.end_headers()
            elif content is not None:
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

    def settings(name, *files, answers=None, checksums=True):
        waiting.extend(answers or files)
        checksum = [hashlib.md5(file).hexdigest() for file in files] if checksums else None
        url = f"http://127.0.0.1:{server.server_port}/"
        return resolve_corpus(name, CorpusSettings(url=url, checksum=checksum))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield settings
        server.shutdown()


@pytest.fixture
def downloaded(tmp_path):
    def build(settings):
        download_corpus(settings, tmp_path / "download")
        build_clips(settings, tmp_path / "download", tmp_path / "store")
        return Clips(tmp_path / "store", tmp_path / "store").manifest

    return build


def test_a_download_is_retried_and_becomes_clips(record, serve, downloaded):
    names = ("03a01Fa.wav", "08b02Wc.wav")
    archive = zipped({f"emodb/wav/{name}": record(name).read_bytes() for name in names})
    manifest = downloaded(serve("emodb", archive, answers=[None, archive[:100], archive]))
    assert manifest["label"].tolist() == ["happiness", "anger"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "60"}, 60),
        ({"Retry-After": "Sun, 06 Nov 1994 08:51:07 GMT", "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}, 90),
        ({"Retry-After": "Sunday, 06-Nov-94 08:50:07 GMT", "Date": "Sun Nov  6 08:49:37 1994"}, 30),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 1),
        ({"Retry-After": "Sun, 06 Nov 99999 08:49:37 GMT"}, 1),
        ({"Retry-After": "soon"}, 1),
        ({"Retry-After": "-5"}, 1),
        ({}, 1),
    ],
)
def test_a_busy_server_gets_the_pause_that_it_asks_for(tmp_path, serve, pauses, headers, seconds):
    archive = zipped({"a.wav": b"1"})
    download_corpus(serve("emodb", archive, answers=[headers, archive]), tmp_path)
    assert pauses == [seconds] and files_in(tmp_path) == ["files/a.wav"]


@pytest.mark.parametrize(
    ("asked", "waited", "message"),
    [("7200", [], "wait 120 minutes"), ("Fri, 31 Dec 2999 23:59:59 GMT", [], "wait"), ("9", [9] * 5, "429")],
)
def test_the_wait_for_a_busy_server_is_bounded(tmp_path, serve, pauses, asked, waited, message):
    with pytest.raises(InputError, match=rf"(?s){message}.*local copy"):
        download_corpus(serve("emodb", b"", answers=[{"Retry-After": asked}] * 9), tmp_path)
    assert pauses == waited


def test_a_tar_without_a_top_folder_becomes_clips(record, serve, downloaded):
    members = {f"./{name}": record(name).read_bytes() for name in ("no/a_nohash_0.wav", "yes/b_nohash_0.wav")}
    members |= {"./testing_list.txt": b"yes/b_nohash_0.wav\n", "./validation_list.txt": b""}
    assert downloaded(serve("speech_commands_v1", tarred(members)))["part"].tolist() == ["train", "test"]


def test_several_archives_make_one_corpus_and_finished_ones_are_kept(tmp_path, record, serve, downloaded):
    train = zipped({"FSDKaggle2018.audio_train/0000000a.wav": record("a.wav").read_bytes()})
    test = zipped({"FSDKaggle2018.audio_test/0000000b.wav": record("b.wav").read_bytes()})
    meta = zipped(
        {
            "FSDKaggle2018.meta/train_post_competition.csv": "fname,label\n0000000a.wav,Bark\n",
            "FSDKaggle2018.meta/test_post_competition_scoring_clips.csv": "fname,label\n0000000b.wav,Bus\n",
        }
    )
    settings = serve("fsdkaggle2018", train, test, meta, answers=[train, test, None, None, None, meta])
    with pytest.raises(InputError, match=r"could not download .*FSDKaggle2018\.meta\.zip"):
        downloaded(settings)
    assert not (tmp_path / "download/files").exists()
    assert downloaded(settings)["label"].tolist() == ["Bark", "Bus"]
    assert [path.name for path in (tmp_path / "download").iterdir()] == ["files"]


def test_hdf5_files_are_kept_as_they_are(serve, downloaded):
    def unit(number):
        with h5py.File(file := io.BytesIO(), "w") as content:
            wave = np.random.default_rng(number).normal(size=1200)
            content[f"waveforms/unit{number:02}_000012000_03000_{number % 2}"] = wave
        return file.getvalue()

    manifest = downloaded(serve("birdvox", *map(unit, (1, 2, 3, 5, 7, 10))))
    assert manifest["group"].tolist() == ["unit01", "unit02", "unit03", "unit05", "unit07", "unit10"]


def test_a_missing_library_shows_before_the_download(tmp_path, serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "emolet.corpora.builtin.birdvox", raising=False)
    with pytest.raises(InputError, match=r'pip install ".\[hdf5\]"'):
        download_corpus(serve("birdvox", checksums=False), tmp_path)


def test_without_a_checksum_the_clips_are_counted(tmp_path, serve):
    names = [f"fsdd/recordings/{number % 10}_theo_{number}.wav" for number in range(3000)]
    short, whole = zipped(dict.fromkeys(names[:10], b"")), zipped(dict.fromkeys(names, b""))
    settings = serve("fsdd", answers=[short, whole], checksums=False)
    with pytest.raises(InputError, match="10 clips where the published corpus has 3,000"):
        download_corpus(settings, tmp_path)
    assert files_in(tmp_path) == []
    download_corpus(settings, tmp_path)
    assert files_in(tmp_path / "files") == sorted(names)


@pytest.mark.parametrize(("answer", "cause"), [(None, "Connection aborted"), (b"a login page", "MD5 hash")])
def test_a_failed_download_leaves_nothing_and_tells_of_local_copies(tmp_path, serve, answer, cause):
    with pytest.raises(InputError, match=rf"(?s){cause}.*local copy.*emodb: \{{path: FOLDER\}}"):
        download_corpus(serve("emodb", zipped({}), answers=[answer] * 3), tmp_path)
    assert files_in(tmp_path) == []


def test_members_of_a_zip_stay_inside_the_folder(tmp_path, serve):
    folder = tmp_path / "deep/download"
    archive = zipped({"../../../up.wav": b"1", f"{tmp_path}/absolute.wav": b"2"})
    download_corpus(serve("emodb", archive), folder)
    assert [file.is_relative_to(folder / "files") for file in tmp_path.rglob("*.wav")] == [True, True]


def test_a_tar_reaches_nothing_outside_the_folder(tmp_path, serve):
    folder = tmp_path / "deep/download"
    for name in ("../../../up.wav", f"{tmp_path}/absolute.wav"):
        with pytest.raises(InputError, match="outside its folder"):
            download_corpus(serve("emodb", tarred({name: b"1"})), folder)
    download_corpus(serve("emodb", tarred({"link": str(tmp_path), "link/through.wav": b"1"})), folder)
    assert files_in(tmp_path) == ["deep/download/files/link/through.wav"]


@pytest.mark.parametrize(
    "content",
    [b"text", tarred({"a.wav": np.random.default_rng(0).bytes(50_000)})[:30_000]],
    ids=["text", "cut off"],
)
def test_what_is_no_whole_archive_is_refused(tmp_path, serve, content):
    with pytest.raises(InputError, match="not a ZIP or tar archive"):
        download_corpus(serve("emodb", content), tmp_path)
    assert files_in(tmp_path) == []


def test_a_download_removes_what_a_killed_one_left(serve, tmp_path):
    (tmp_path / ".unpacking-killed/files").mkdir(parents=True)
    (tmp_path / ".unpacking-killed/files/half.wav").touch()
    download_corpus(serve("emodb", zipped({"wav/03a01Fa.wav": b"whole"})), tmp_path)
    assert files_in(tmp_path) == ["files/wav/03a01Fa.wav"]
