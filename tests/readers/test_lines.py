"""From bytes to lines."""

import bz2
import gzip
import lzma

import pytest

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import decode_text, file_encoding, text_lines

WESTERN = "id,tags\r\n1,café\n2,Straße größe\r3,“niño” à l’été… 5 €, ação, 20 °C, ¿qué?\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
UNICODE += ["utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_usual_encodings_need_no_option(tmp_path, pack):
    for text, encodings in [(WESTERN, [*UNICODE, "cp1252"]), ("猫,привет мир\n一 二\n", UNICODE)]:
        for encoding in encodings:
            (tmp_path / "t").write_bytes(pack(text.encode(encoding)))
            assert list(text_lines(tmp_path / "t")) == text.splitlines(keepends=True)
            assert decode_text(text.encode(encoding), "t") == text


def test_the_whole_file_decides(tmp_path):
    (tmp_path / "t").write_bytes(b"plain line\n" * 200_000 + "café".encode("cp1252"))
    assert file_encoding(tmp_path / "t") == "windows-1252"
    (tmp_path / "t").write_bytes(b"a" * (2**20 - 1) + "é".encode())
    assert file_encoding(tmp_path / "t") == "utf-8"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("привет мир, кошка собака дом", "cp1251"),
        ("猫が好きです、東京タワー", "cp932"),
        ("我喜欢猫，北京天安门广场", "gb18030"),
        ("Zażółć gęślą jaźń, łódź była mała", "cp1250"),
        ("un café à la crème brûlée", "mac_roman"),
    ],
)
def test_other_encodings_need_the_option(text, encoding):
    data = f"text\n{text}".encode(encoding)
    with pytest.raises(InputError, match=f"t, line 2.*--encoding .*{encoding}"):
        decode_text(data, "t")
    assert decode_text(data, "t", encoding) == f"text\n{text}"


def test_broken_utf8_is_not_taken_for_windows_1252():
    with pytest.raises(InputError, match="line 2: this line is not UTF-8, but others are"):
        decode_text("café\n".encode() + "thé\n".encode("cp1252"), "t")


def test_a_late_broken_byte_is_found_on_its_line(tmp_path):
    (tmp_path / "t").write_bytes("café\n".encode() + b"plain line\n" * 300_000 + b"th\xe9\n")
    with pytest.raises(InputError, match="line 300002: this line is not UTF-8"):
        file_encoding(tmp_path / "t")


@pytest.mark.parametrize("text", ["café", "thé\n", "été ", "thé;café;pâté\n" * 3, "“x”"])
def test_short_western_text_is_read_with_a_warning(text):
    with pytest.warns(UserWarning, match="t is not Unicode"):
        assert decode_text(text.encode("cp1252"), "t") == text


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", "", "a\0", 3])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="--encoding is"):
        decode_text(b"a", "t", name)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_damaged_archives_are_refused(tmp_path, pack):
    data = pack(WESTERN.encode())
    for damaged in (data[:-9], data[:30] + bytes(9) + data[39:]):
        (tmp_path / "t").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            list(text_lines(tmp_path / "t"))
