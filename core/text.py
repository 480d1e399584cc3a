"""From a file's bytes to its text."""

from bs4.dammit import UnicodeDammit

_USUAL = ("utf-8", "windows-1252")


def decoded(content: bytes, encoding: str | None = None, *, strict: bool = False) -> str:
    """Every line then ends in a line feed. Where it would take a guess or lose a letter, `strict` raises instead."""
    known = [encoding] if encoding else []
    found = UnicodeDammit(content, known, user_encodings=_USUAL)
    is_guessed = found.original_encoding not in (*known, found.detector.sniffed_encoding, *_USUAL)
    if strict and (is_guessed or found.contains_replacement_characters):
        raise UnicodeError
    text = found.unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
