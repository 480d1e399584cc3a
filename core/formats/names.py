"""Names that a file leaves out, and stand-ins for those that a format cannot hold.

A stand-in is a plain identifier that every tool can load. The true name goes in a property of the variable, as
`role:stand-in:name` with both percent-encoded. A name that is then changed in another tool keeps that change.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal
from urllib.parse import quote, unquote

from core.data.labels import tidy

NAMES_PROPERTY = "cliquefit_names"

Role = Literal["name", "state", "label"]


def stand_ins(names: Sequence[str], allowed: re.Pattern[str]) -> list[str]:
    """Each name itself where it is allowed, or else an identifier like it that no other has."""
    kept = set(filter(allowed.fullmatch, names))
    taken = {name.casefold() for name in kept}  # GeNIe and pgmpy ignore letter case
    tries: Counter[str] = Counter()

    def unused(stem: str) -> str:
        candidate = stem
        while candidate.casefold() in taken:
            tries[stem.casefold()] += 1
            candidate = f"{stem}_{tries[stem.casefold()] + 1}"
        taken.add(candidate.casefold())
        return candidate

    return [name if name in kept else unused(identifier(name, allowed)) for name in names]


def identifier(name: str, allowed: re.Pattern[str]) -> str:
    for sign, word in ("<=", " le "), (">=", " ge "), ("<", " lt "), (">", " gt "), ("+", " plus "):
        name = name.replace(sign, word)
    unaccented = unicodedata.normalize("NFKD", re.sub(r"^-(?=\d)", "minus ", name)).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[A-Za-z0-9]+", unaccented))
    return stem if stem[:1].isalpha() and allowed.fullmatch(stem) else f"x{stem}"


def names_property(changes: Iterable[tuple[Role, str, str]]) -> str:
    """The record of each (role, text as written, true text) whose two texts differ."""
    return " ".join(":".join(quote(part, safe="") for part in change) for change in changes if change[1] != change[2])


class TrueNames:
    def __init__(self, names_property: str) -> None:
        changes = (entry.split(":") for entry in names_property.split())
        self._true = {(parts[0], unquote(parts[1])): unquote(parts[2]) for parts in changes if len(parts) == 3}

    def of(self, role: Role, written: str) -> str:
        return self._true.get((role, written), written)


def interval_names(bounds: Sequence[str]) -> list[str]:
    return [f"{low}_{high}" for low, high in pairwise(point_names(bounds))]


def point_names(values: Sequence[str]) -> list[str]:
    return [tidy(value.lower().replace("infinity", "inf")) for value in values]


def named_states(given: Sequence[str], implied: Sequence[str]) -> list[str]:
    """Blank states take the names that their values imply, or failing that their numbers."""
    fitting = len(implied) == len(given)
    return [name if name.strip() else implied[s] if fitting else str(s) for s, name in enumerate(given)]
