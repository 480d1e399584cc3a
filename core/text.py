"""From a file's bytes to its text."""

from bs4.dammit import UnicodeDammit


def decoded(content: bytes, encoding: str | None = None) -> str:
    """Every line then ends in a line feed."""
    known = [encoding] if encoding else []
    text = UnicodeDammit(content, known, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
