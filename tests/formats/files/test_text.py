import pytest

from autorig.formats.files.text import plain_lines, text_in

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


@pytest.mark.parametrize(
    "text, encodings",
    [
        ("1. 0. 0.\n" * 400, ("utf-16-le", "utf-16-be")),
        ("tête\t0.1\t0.2\t0.3\n" * 2, ("cp1252", "utf-16-le", "utf-16-be")),
        ("# coding: latin-1\ng Zähne\n", ("cp1252",)),
        ("v 0 0 0\n" * 999 + "g 얼굴\n" + "f 1 2 3\n" * 999, ("cp949",)),
        ("ʃ 0.1\n", ()),
    ],
    ids=range(5),
)
def test_numbers_with_a_few_names_are_decoded(text, encodings):
    for encoding in (*UNICODE, *encodings):
        assert text_in(text.encode(encoding)) == text, encoding


def test_any_bytes_are_text():
    assert text_in(b"v 1 2 3 # \x81\x8d\xff").startswith("v 1 2 3 # ")


def test_lines_are_made_plain():
    assert plain_lines(b"a\tb\r\nc\r\r\nd\re\x1a\0\0") == "a b\nc\nd\ne\n"
