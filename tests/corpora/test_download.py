import hashlib
import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from emolet.config.corpus import CorpusSettings
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips, build_clips
from emolet.corpora.download import download_corpus
from emolet.errors import InputError


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()


@pytest.fixture
def serve(monkeypatch):
    """Settings for EMO-DB from a server on loopback that gives these answers in turn; None hangs up."""
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (content := answers.pop(0)) is not None:
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

    def settings(archive, *given):
        answers.extend(given or [archive])
        url = f"http://127.0.0.1:{server.server_port}/emodb.zip"
        return resolve_corpus("emodb", CorpusSettings(url=url, checksum=hashlib.md5(archive).hexdigest()))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield settings
        server.shutdown()


def test_a_download_is_retried_and_becomes_clips(tmp_path, record, serve):
    archive = zipped(
        {f"emodb/wav/{name}": record(name).read_bytes() for name in ("03a01Fa.wav", "08b02Wc.wav")}
    )
    settings = serve(archive, None, archive[:100], archive)
    download_corpus(settings, tmp_path / "download")
    build_clips(settings, tmp_path / "download", tmp_path / "store")
    assert Clips(tmp_path / "store").manifest["label"].tolist() == ["happiness", "anger"]


@pytest.mark.parametrize(("answer", "cause"), [(None, "Connection aborted"), (b"a login page", "MD5 hash")])
def test_a_failed_download_leaves_nothing_and_tells_of_local_copies(tmp_path, serve, answer, cause):
    with pytest.raises(InputError, match=rf"(?s){cause}.*local copy.*emodb: \{{path: FOLDER\}}"):
        download_corpus(serve(zipped({}), answer, answer, answer), tmp_path)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_members_stay_inside_the_folder(tmp_path, serve):
    folder = tmp_path / "deep/download"
    download_corpus(serve(zipped({"../../../up.wav": b"1", f"{tmp_path}/absolute.wav": b"2"})), folder)
    assert [file.is_relative_to(folder / "files") for file in tmp_path.rglob("*.wav")] == [True, True]


def test_what_is_no_archive_is_refused(tmp_path, serve):
    with pytest.raises(InputError, match="not a ZIP or tar archive"):
        download_corpus(serve(b"text"), tmp_path)
