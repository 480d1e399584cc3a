"""What a caller may say about a text file, where its content leaves a doubt."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Separator = Literal["tab", "semicolon", "comma", "bar", "space"]
# In the order in which they are believed, where two fit a file equally well.
SEPARATORS: dict[Separator, str] = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

CodePage = Literal[
    "cp874", "cp932", "cp936", "cp949", "cp950", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp1257", "cp1258", "mac_roman", "utf-16-le", "utf-16-be",
]  # fmt: skip


class Hints(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    separator: Separator | None = None
    header_line: Annotated[int, Field(ge=1, le=1000)] | None = None
    """The line that names the columns, counted from 1."""
    decimal: Literal["point", "comma"] | None = None
    encoding: CodePage | None = None
    """For a file that is not in UTF-8, Windows-1252, or UTF-16 with a byte order mark."""
