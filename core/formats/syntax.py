"""What the two text formats share: strings, comments, and syntax errors with their line."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from core.errors import quote
from core.formats.faults import Passage, at_line, check_count
from core.limits import Limits
from core.text import decoded

# Repeats are possessive throughout, so that no input makes a pattern backtrack.
STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
_TOKENS_PER_VARIABLE = 50
_SPARE_VARIABLES = 200
_ESCAPE = re.compile(r'\\(["\\nt])')
_ESCAPED = {"n": "\n", "t": "\t"}


def encoded(blocks: Iterable[Iterable[str]]) -> bytes:
    """A file from blocks of lines."""
    return "".join(f"{line}\n" for block in blocks for line in block).encode()


def text_of(content: bytes) -> str:
    """Every line then ends in a line feed."""
    return decoded(content).replace("\r\n", "\n").replace("\r", "\n")


def without_comments(text: str, pattern: re.Pattern[str]) -> str:
    """Blanks the pattern's group `comment`, keeping the lines. Its other matches shield text from it."""
    return pattern.sub(lambda found: " " + "\n" * found[0].count("\n") if found["comment"] else found[0], text)


def unquoted(word: str) -> str:
    if len(word) < 2 or not word[0] == word[-1] == '"':
        return word
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), word[1:-1])


def passage_of(token: Token) -> Passage:
    return Passage(token.value, token.line or 1)


def tokens_of(tree: ParseTree, *kinds: str) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token) and child.type in kinds]


def parse(parser: Lark, text: str, limits: Limits, *, once_per_variable: Collection[str], language: str) -> ParseTree:
    parsing = parser.parse_interactive(text)
    seen: Counter[str] = Counter()
    # Tokens are the slow part, and a body can hold millions that describe nothing.
    most_tokens = _TOKENS_PER_VARIABLE * (limits.variables + _SPARE_VARIABLES)
    try:
        for count, token in enumerate(parsing.iter_parse()):
            if count > most_tokens:
                detail = (
                    f"The file has more than {most_tokens:,} names and attributes. Remove those that are not needed."
                )
                raise at_line(token.line or 1, detail, "too_large")
            if token.type in once_per_variable:
                seen[token.type] += 1
                check_count(seen[token.type], token.line or 1, limits)
        tree: ParseTree = parsing.feed_token(Token("$END", ""))
    except (UnexpectedCharacters, UnexpectedToken) as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            line = text.rstrip().count("\n") + 1
            raise at_line(
                line, f"The {language} file ends in the middle of a block. Check that it is complete."
            ) from None
        rest = text[error.pos_in_stream :].partition("\n")[0]
        detail = f"{quote(rest)} is not valid {language} here. Check the words, semicolons, brackets and quotes."
        raise at_line(error.line, detail) from None
    return tree
