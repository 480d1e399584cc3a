"""From a file's bytes to its text."""


def decoded(content: bytes, encoding: str | None = None) -> str:
    from bs4.dammit import UnicodeDammit  # slow to load, and most commands decode nothing

    # Latin-1 reads any byte, so no letter is ever replaced, which could make two labels one.
    usual = ["utf-8", "windows-1252", "latin-1"]
    return UnicodeDammit(content, [encoding] if encoding else [], user_encodings=usual).unicode_markup or ""
