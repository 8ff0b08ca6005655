import bz2
import gzip
import io
import lzma
import os
import threading
import zipfile
from pathlib import Path

import pytest

from lacuna.errors import InputError, LimitError
from lacuna.exchange.reading import Reading
from lacuna.exchange.sources import Sources, check_exists
from lacuna.settings import Settings
from tests.file_server import serving_files

FACT = b"<http://e/a> <http://e/p> <http://e/b> .\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(location, format=None, apart=(), **settings):
    """Each document's base name, format and content; and the base names of what was passed over."""
    sources, found = Sources(Reading(Settings(**settings)), apart=apart), []
    for document in sources.at(str(location), format):
        with document.open() as first, document.open() as second:
            start, content = first.read(3), second.read()
            assert start + first.read() == content
            assert first.seek(0, io.SEEK_END) == len(content)
        found.append((Path(document.name).name, document.format, content))
    return found, {Path(file.source).name for file in sources.passed_over}


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.nt", bytes),
        ("a.NT.GZ", gzip.compress),
        ("a.nt.bz2", bz2.compress),
        ("a.nt.xz", lzma.compress),
        ("a.nt.gz", bytes),
        ("a.nt", gzip.compress),
        ("a.nt.gz", lambda content: gzip.compress(content[:9]) + gzip.compress(content[9:])),
        ("a.zip", lambda content: zipped({"dump/a.nt": content})),
        ("a.nt.zip", lambda content: zipped({"a.nt.gz": gzip.compress(content)})),
    ],
)
def test_packing_makes_no_difference(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(FACT * 20_000))
    [(_, format, content)], _ = read(tmp_path / name)
    assert (format, content) == ("nt", FACT * 20_000)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda c: zipped({"a.nt": c})])
def test_a_cut_damaged_or_oversized_file_is_refused(tmp_path, pack):
    path, content = tmp_path / "a.nt", FACT * 1000
    packed = pack(content)
    for broken in (packed[:-12], packed[:40] + bytes(9) + packed[49:]):
        path.write_bytes(broken)
        with pytest.raises(InputError, match=r"a\.nt: The file (is cut short|cannot be read)"):
            read(path)
    path.write_bytes(packed)
    assert read(path, max_unpacked_bytes=len(content))[0][0][2] == content
    with pytest.raises(LimitError, match="LACUNA_MAX_UNPACKED_BYTES"):
        read(path, max_unpacked_bytes=len(content) - 1)


def test_the_limit_covers_all_files_together(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.nt.gz").write_bytes(gzip.compress(FACT))
    with pytest.raises(LimitError, match=r"b\.nt\.gz"):
        read(tmp_path, max_unpacked_bytes=len(FACT) + 1)


def test_junk_is_passed_over_and_reported(tmp_path):
    junk = ["README.txt", "LICENSE", ".DS_Store", "~$book.xlsx", "logo.png", "package.json", "__MACOSX/b.nt"]
    files = dict.fromkeys([*junk, "authors.txt", "b.nt", "license.tsv", "more/a.ttl"], FACT)
    for name, content in files.items():
        (tmp_path / "kb" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "kb" / name).write_bytes(content)
    (tmp_path / "kb.zip").write_bytes(zipped(files))
    for location in ("kb", "kb.zip"):
        found, passed_over = read(tmp_path / location)
        assert [name for name, _, _ in found] == ["authors.txt", "b.nt", "license.tsv", "a.ttl"]
        assert len(passed_over) == len(junk)


def test_a_folder_leaves_out_the_workspace_and_the_labels(tmp_path):
    (tmp_path / "home").mkdir()
    for name in ("a.tsv", "labels.tsv", "home/log.txt"):
        (tmp_path / name).write_bytes(FACT)
    found = read(tmp_path, apart=[str(tmp_path / "labels.tsv")], home=tmp_path / "home")
    assert found == ([("a.tsv", "tsv", FACT)], {"home"})


def test_a_given_format_serves_for_any_ending(tmp_path):
    (tmp_path / "part-0001").write_bytes(FACT)
    with pytest.raises(InputError, match="--format"):
        read(tmp_path)
    assert read(tmp_path, "nt")[0] == [("part-0001", "nt", FACT)]


def test_a_workbook_is_no_archive(tmp_path):
    book = zipped({"[Content_Types].xml": b"", "xl/workbook.xml": b""})
    (tmp_path / "book.xlsx").write_bytes(book)
    assert read(tmp_path / "book.xlsx")[0] == [("book.xlsx", "xlsx", book)]
    (tmp_path / "download").write_bytes(book)
    assert read(tmp_path / "download")[0] == [("download", "xlsx", book)]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(FACT)])
    writer.start()
    assert read(pipe, "nt")[0] == [("pipe", "nt", FACT)]
    writer.join()


def test_a_url_takes_its_format_from_its_ending_or_its_media_type():
    files = {
        "/a.nt.gz": ("text/plain", gzip.compress(FACT)),
        "/data": ("text/turtle; charset=utf-8", FACT),
        "/blob/a.ttl": ("text/html", b"\n<!DOCTYPE html><title>a.ttl</title>"),
    }
    with serving_files(files) as server:
        assert read(f"{server.url}/a.nt.gz?key=secret")[0] == [("a.nt.gz", "nt", FACT)]
        assert read(f"{server.url}/data")[0] == [("data", "ttl", FACT)]
        with pytest.raises(InputError, match="web page"):
            read(f"{server.url}/blob/a.ttl")
        with pytest.raises(LimitError):
            read(f"{server.url}/data", max_unpacked_bytes=10)


def test_a_mistyped_path_gets_a_suggestion(tmp_path):
    (tmp_path / "facts.ttl").touch()
    with pytest.raises(InputError, match=r"Did you mean facts\.ttl"):
        check_exists(str(tmp_path / "fact.ttl"))
