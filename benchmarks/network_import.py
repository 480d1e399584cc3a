"""Reading BIF files, beside pyAgrum: `python -m benchmarks.network_import [FOLDER]`.

Without a folder of `.bif` or `.bif.gz` files, it generates networks of about 1 MB. pyAgrum must be installed.
"""

import argparse
import gzip
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum

from benchmarks.timing import timed
from core.formats import read_network, write_network
from core.limits import Limits
from core.spec import CategoricalVariable, NetworkModel

RUNS = 9
# Variables, states of each, parents of each, and decimals.
SHAPES = {
    "wide rows": (24, 16, 2, 8),
    "short rows": (70, 2, 8, 4),
    "all digits": (180, 4, 3, 17),
    "small tables": (3500, 2, 2, 4),
}


def generated(variables: int, states: int, parents: int, decimals: int) -> bytes:
    rng = np.random.default_rng(0)
    listed = []
    for v in range(variables):
        own = [f"v{parent}" for parent in rng.choice(v, min(v, parents), replace=False)]
        cpt = rng.dirichlet(np.ones(states), states ** len(own)).round(decimals).tolist()
        listed.append(CategoricalVariable(name=f"v{v}", states=[f"s{s}" for s in range(states)], parents=own, cpt=cpt))
    return write_network(NetworkModel(variables=listed), "bif")


def files_in(folder: Path) -> dict[str, bytes]:
    plain = {path.name: path.read_bytes() for path in folder.glob("*.bif")}
    return plain | {path.stem: gzip.decompress(path.read_bytes()) for path in folder.glob("*.bif.gz")}


def median_ms(action: Callable[[], object]) -> str:
    times = [timed(action) for _ in range(RUNS)]
    return f"{statistics.median(times) * 1000:.0f} ms"


def as_json(content: bytes) -> str:
    return read_network(content, "bif", Limits()).model_dump_json(exclude_none=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    files = files_in(folder) if folder else {name: generated(*shape) for name, shape in SHAPES.items()}
    print(f"| File | Size | cliquefit | With JSON | pyAgrum {pyagrum.__version__} |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "network.bif")
        for name, content in sorted(files.items()):
            path.write_bytes(content)
            ours = median_ms(partial(read_network, content, "bif", Limits())), median_ms(partial(as_json, content))
            try:
                theirs = median_ms(partial(pyagrum.loadBN, str(path)))
            except pyagrum.GumException:
                theirs = "refused"
            print(f"| {name} | {len(content) / 1e6:.2f} MB | {' | '.join(ours)} | {theirs} |")


if __name__ == "__main__":
    main()
