import hashlib
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mwpbench import MwpbenchError, load_problems
from mwpbench.data import sources
from mwpbench.data.catalog import DATASETS
from mwpbench.data.corpus import Corpus
from mwpbench.data.sources import Source, fetch

CONTENT = b"hello\n"
SOURCE = Source("own/repo", "c0ffee", "d/f.json", f"sha256:{hashlib.sha256(CONTENT).hexdigest()}")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_response(self.server.code)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(self.server.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.asked, http.code, http.body = [], 200, CONTENT
        http.url = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sources, "ORIGIN", http.url)
        monkeypatch.delenv("MWPBENCH_MIRROR")
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def test_a_file_comes_once_from_its_pinned_commit(cache, server):
    assert fetch(SOURCE).read_bytes() == fetch(SOURCE).read_bytes() == CONTENT
    assert server.asked == ["/own/repo/c0ffee/d/f.json"]


def test_a_damaged_copy_is_fetched_again(cache, server):
    fetch(SOURCE).write_bytes(b"rot")
    assert fetch(SOURCE).read_bytes() == CONTENT


def test_a_git_blob_id_is_a_pin_too(cache, server):
    assert fetch(replace(SOURCE, pin="git-blob:ce013625030ba8dba906f756967f9e9ca394464a")).exists()
    with pytest.raises(MwpbenchError, match="checksum"):
        fetch(replace(SOURCE, pin="git-blob:" + "0" * 40))


@pytest.mark.parametrize(
    ("code", "body", "cause"),
    [
        (404, CONTENT, "answered 404"),
        (200, b"hel", "connection failed|cut short"),
        (200, b"jello\n", "checksum"),
    ],
)
def test_a_bad_download_leaves_nothing_and_explains_mirrors(cache, server, code, body, cause):
    server.code, server.body = code, body
    with pytest.raises(MwpbenchError, match=cause) as caught:
        fetch(SOURCE)
    assert "<folder>/own/repo/d/f.json and set MWPBENCH_MIRROR" in str(caught.value)
    assert not [path for path in cache.rglob("*") if path.is_file()]
    server.code, server.body = 200, CONTENT
    assert fetch(SOURCE).read_bytes() == CONTENT


def test_a_mirror_may_be_a_url(cache, server, monkeypatch):
    monkeypatch.setenv("MWPBENCH_MIRROR", f"{server.url}/copies/")
    fetch(SOURCE)
    assert server.asked == ["/copies/own/repo/d/f.json"]


@pytest.mark.parametrize("spell", [str, lambda path: path.as_uri()])
def test_a_mirror_may_be_a_folder(cache, tmp_path, monkeypatch, spell):
    file = tmp_path / "a mirror" / SOURCE.mirror_path
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    monkeypatch.setenv("MWPBENCH_MIRROR", spell(tmp_path / "a mirror"))
    assert fetch(SOURCE).read_bytes() == CONTENT


def test_prepared_data_is_a_datasets_folder_and_mends_itself(cache):
    import datasets

    folder = Corpus.open("toy").prepare("test")
    whole = load_problems("toy")
    assert list(datasets.load_from_disk(str(folder))["id"]) == [p.question.id for p in whole]
    (arrow,) = folder.glob("*.arrow")
    arrow.write_bytes(arrow.read_bytes()[:5000])
    assert load_problems("toy") == whole


def test_a_cache_that_still_opens_but_has_changed_is_made_again(cache, caplog):
    whole = load_problems("toy")
    (arrow,) = Corpus.open("toy").prepare("test").glob("*.arrow")
    answer, other = (struct.pack("<d", whole[0].answer + step) for step in (0, 1))
    assert answer in arrow.read_bytes()
    arrow.write_bytes(arrow.read_bytes().replace(answer, other))
    assert load_problems("toy") == whole
    assert "is damaged, so it is made again" in caplog.text


def test_a_wrong_count_is_refused(cache, monkeypatch):
    parts = DATASETS["toy"].parts
    monkeypatch.setitem(parts, "test", replace(parts["test"], size=298))
    with pytest.raises(MwpbenchError, match="300 problems were read, not 298"):
        load_problems("toy")
