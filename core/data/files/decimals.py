"""Numbers written as 1.234,5 become 1234.5. Only the whole file can tell which way it writes them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from core.data.files.arrow_columns import Texts
from core.data.files.faults import unreadable
from core.data.files.hints import Hints
from core.errors import quote

_GROUP_MARK = "[. '\u00a0\u202f]"
_NUMBER = rf"^\s*[+-]?(\d+|[1-9]\d{{0,2}}({_GROUP_MARK}\d{{3}})+)(,\d+)?([eE][+-]?\d+)?\s*$"
_MAYBE_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"


def with_decimal_points(columns: Sequence[Texts], separator: str, hints: Hints) -> Sequence[Texts]:
    # Between commas, a quoted "1,2" is as likely to be a list of answers.
    if hints.decimal == "point" or (hints.decimal is None and separator == ","):
        return columns
    with_commas = {own.name: own for own in columns if len(_holding(own.labels, ",")) and _is_numeric(own.labels)}
    if hints.decimal is None:
        fractions = (_holding(own.labels, ",") for own in with_commas.values())
        if not any(separator == ";" or not pc.all(_matches(own, _MAYBE_THOUSANDS)).as_py() for own in fractions):
            return columns
    converted = []
    for own in columns:
        if own.name not in with_commas:
            if not (len(grouped := _grouped(own.labels)) and _is_numeric(own.labels)):
                converted.append(own)
                continue
            if hints.decimal is None and len(pointed := _holding(grouped, ".")):
                raise unreadable(
                    f"The file has decimal commas, so {quote(pointed[0].as_py())} in the column {quote(own.name)} may "
                    "be a fraction or thousands. Write all numbers one way, or give `decimal=comma` for thousands."
                )
        plain = pc.replace_substring(pc.replace_substring_regex(own.labels, _GROUP_MARK, ""), ",", ".")
        converted.append(own._replace(labels=pc.if_else(_matches(own.labels, _NUMBER), plain, own.labels)))
    return converted


def _matches(labels: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(labels, pattern)


def _holding(labels: pa.Array, mark: str) -> pa.Array:
    return labels.filter(pc.match_substring(labels, mark))


def _grouped(labels: pa.Array) -> pa.Array:
    return labels.filter(_matches(labels, rf"\d{_GROUP_MARK}\d"))


def _is_numeric(labels: pa.Array) -> bool:
    """Words may stand among the numbers, as they may mark missing cells."""
    return not pc.any(pc.and_not(_matches(labels, r"\d"), _matches(labels, _NUMBER))).as_py()
