"""What a caller may say about a text file, where its content leaves a doubt."""

from typing import Literal, NamedTuple

Separator = Literal["tab", "semicolon", "comma", "bar", "space"]
# In the order in which they are believed, where two fit a file equally well.
SEPARATORS: dict[Separator, str] = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

CodePage = Literal[
    "cp874", "cp932", "cp936", "cp949", "cp950", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp1257", "cp1258", "mac_roman", "utf-16-le", "utf-16-be",
]  # fmt: skip
DecimalMark = Literal["point", "comma"]

MAX_HEADER_LINE = 1000


class Hints(NamedTuple):
    separator: Separator | None = None
    header_line: int | None = None  # counted from 1
    decimal: DecimalMark | None = None
    encoding: CodePage | None = None
