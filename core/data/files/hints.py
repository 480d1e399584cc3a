"""What a caller may say about a text file, where its content leaves a doubt."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

Separator = Literal["tab", "semicolon", "comma", "bar", "space"]
# In the order in which they are believed, where two fit a file equally well.
SEPARATORS: dict[Separator, str] = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

CodePage = Literal[
    "cp874", "cp932", "cp936", "cp949", "cp950", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp1257", "cp1258", "mac_roman", "utf-16-le", "utf-16-be",
]  # fmt: skip
DecimalMark = Literal["point", "comma"]
Line = Annotated[int, Field(ge=1, le=1000)]  # counted from 1


class Hints(NamedTuple):
    separator: Separator | None = None
    header_line: Line | None = None
    data_line: Line | None = None
    decimal: DecimalMark | None = None
    encoding: CodePage | None = None
