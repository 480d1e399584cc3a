"""Start-up makes hundreds of thousands of lasting objects, which the cycle collector would scan again and again."""

import gc

_USUAL = gc.get_threshold()


def relax() -> None:
    gc.set_threshold(200_000)


def settle() -> None:
    """What is loaded by now stays for good."""
    gc.freeze()
    gc.set_threshold(*_USUAL)
