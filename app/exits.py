"""A fault of the set-up or the input ends a command with one clear line."""

import sys
from typing import NoReturn


def quit_with(message: str) -> NoReturn:
    sys.exit(f"cliquefit: {message}")
