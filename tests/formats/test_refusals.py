import random
import re

import pytest

from core.errors import CliquefitError
from core.formats import FORMATS, write_network
from tests.formats.helpers import labelled, read, refused
from tests.formats.samples import SAMPLES, XMLBIF


@pytest.mark.parametrize(
    "format, right, wrong, line, words",
    [
        ("bif", "0.4, 0.6;", "0.4, 0.6", 12, "not valid BIF"),
        ("bif", "variable wet", "varaible wet", 5, "varaible"),
        ("bif", "of order */", "", 10, "not valid BIF"),
        ("bif", "0.7;\n}", "0.7;", 15, "ends in the middle"),
        ("bif", "(no, off)", "(no, of)", 14, "'of', which is not a state of 'hose'"),
        ("bif", "(no, off)", "(no, on)", 14, "repeats"),
        ("bif", "(no, off)", "(no)", 14, "1 labels; it needs 2"),
        ("bif", "(no, off) 0.55, 0.45;", "", 8, "no row for ('no', 'off')"),
        ("bif", "0.8;\n  (no, off) 0.55,", "0.8, 0.55;\n  (no, off)", 13, "3 numbers; it needs 2"),
        ("bif", "0.55", "nan", 14, "'nan', which is not a finite number"),
        ("bif", "0.55", "0.5_5", 14, "not a finite number"),
        ("bif", "0.55", "0.75", 8, "sums to 1.2"),
        ("bif", "0.25, 0.75", "-0.25, 1.25", 6, "negative"),
        ("bif", "[3]", "[4]", 4, "declares 4 states, but lists 3"),
        ("bif", "{ wet, dry }", "{ wet, wet }", 5, "twice"),
        ("bif", "( rain )", "( rain | wet )", 6, "cycle"),
        ("bif", "( hose )", "( rain )", 7, "second table"),
        ("bif", "| rain,", "| snow,", 8, "'snow', which is not declared"),
        ("bif", "probability ( rain ) { table 0.25, 0.75; }", "", 3, "'rain' has no table"),
        ("bif", "{ wet, dry }", f"{{ wet, {'y' * 2000} }}", 5, "at most 1000"),
        ("net", "(10 20);", "(10 20)", 2, "not valid NET"),
        ("net", "0.55", "O.55", 9, "'O.55'"),
        ("net", "(0.25 0.75)", "(0.25 0.75", 5, "parentheses"),
        ("net", "(0.25 0.75)", "(0.25 0.95)", 5, "sums to 1.2"),
        ("net", "(4 0 -1)", "(4 0)", 10, "5 numbers; it needs 6"),
        ("net", "experience = 8", "experience = 1e30", 5, "confidence"),
        ("net", "experience = 8", "data = (1 0)", 5, "twice"),
        ("xmlbif", "<FOR>hose</FOR>", "<FOR>hose", 9, "not well-formed"),
        ("xmlbif", "0.55", "0.55%", 12, "'0.55%'"),
        ("xmlbif", "<TABLE>0.25 0.75</TABLE>", "", 8, "needs one <table>"),
        ("xmlbif", "<NAME>wet</NAME>", "<NAME>w<b>e</b>t</NAME>", 7, "only text"),
        ("xdsl", "0.65 0.35", "0.65", 6, "11 numbers; it needs 12"),
        ("xdsl", "open shut open", "open shut ajar", 9, "'ajar'"),
        ("xdsl", "2 0 1 0 1", "2 0 0 0 1", 11, "each state of 'hose' once"),
        ("xdsl", "0.1 0.2 0.7", "-0.1 0.4 0.7", 12, "from 0 to 1"),
        ("xdsl", 'cpt id="depth"', 'cpt id="rain"', 13, "Two variables are named 'rain'"),
    ],
)
def test_a_fault_is_named_with_its_line(format, right, wrong, line, words):
    error = refused(SAMPLES[format].replace(right, wrong), format)
    assert error.code == "invalid_model"
    assert error.detail.startswith(f"At line {line}: ") and words in error.detail


@pytest.mark.parametrize(
    "format, plain, foreign",
    [
        ("bif", "discrete[3] {on, off, drip}", "continuous"),
        ("bif", "table 0.25, 0.75;", "table 0.25, 0.75; table 0.3 0.7;"),
        *[("net", "discrete node", kind) for kind in ("continuous node", "decision", "utility", "discrete function")],
        ("net", "discrete node hose", "instance hose : Reel (a = b; c = d)"),
        ("net", "data = (0.25 0.75);", "model_data = (Distribution (1, 3));"),
        ("net", "wet | rain", "wet rain |"),
        *[("xmlbif", '"nature"', f'"{kind}"') for kind in ("decision", "utility")],
        ("xmlbif", "</NETWORK>", "</NETWORK><NETWORK/>"),
        *[("xdsl", "noisymax", kind) for kind in ("decision", "utility", "equation", "noisyadder")],
        ("xdsl", '<cpt id="rain"', '<cpt id="rain" dynamic="plate"'),
        ("xdsl", 'name="The garden"', 'app="aGrUM 99.0.0"'),
    ],
)
def test_nothing_is_dropped_silently(format, plain, foreign):
    assert refused(SAMPLES[format].replace(plain, foreign), format).code == "unsupported"


@pytest.mark.parametrize("format", FORMATS)
def test_other_kinds_of_file(format):
    others = [text for other, text in SAMPLES.items() if other != format]
    for content in [*others, "", "{}", bytes(range(256))]:
        assert refused(content, format).code == "invalid_model"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("limit", [{"variables": 2}, {"table_cells": 16}])
def test_limits(format, limit):
    assert refused(SAMPLES[format], format, **limit).code == "too_large"


def test_endless_attributes_are_refused():
    assert refused("net {" + "a = 1;" * 20_000, "net", variables=10).code == "too_large"


PARENTS = [f"p{n}" for n in range(200)]
VAST = {
    "bif": "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in ["c", *PARENTS])
    + "".join(f"probability ({family}) {{ default 1 0; }}" for family in ["c | " + " ".join(PARENTS), *PARENTS]),
    "net": "".join(f"node {name} {{ states = (a b); }}" for name in ["c", *PARENTS])
    + "".join(f"potential ({family}) {{}}" for family in ["c | " + " ".join(PARENTS), *PARENTS]),
    "xdsl": "<smile><nodes>"
    + "".join(f'<cpt id="{p}"><state id="a"/><state id="b"/><probabilities>1 0</probabilities></cpt>' for p in PARENTS)
    + f'<noisymax id="c"><state id="a"/><state id="b"/><parents>{" ".join(PARENTS)}</parents>'
    + f"<strengths>{'0 1 ' * 200}</strengths><parameters>{'0 1 ' * 401}</parameters></noisymax></nodes></smile>",
}


@pytest.mark.parametrize("format", VAST)
def test_a_small_file_that_describes_a_vast_table(format):
    error = refused(VAST[format], format)
    assert error.code == "too_large" and "'c'" in error.detail


def test_xml_entities_are_never_used(tmp_path):
    (tmp_path / "state.txt").write_text("private")
    doubling = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
    for entities in f'<!ENTITY e40 SYSTEM "{(tmp_path / "state.txt").as_uri()}">', doubling:
        for place in "drip", "nature":
            error = refused(XMLBIF.replace("<!ELEMENT", entities + "<!ELEMENT").replace(place, "&e40;"), "xmlbif")
            assert error.code == "invalid_model" and "private" not in error.detail


@pytest.mark.parametrize("piece", ["(", ")", '"', '\\"', "/*", "/* ", "property ", "{", "<a>", "(a) ", " ", "a="])
@pytest.mark.parametrize("format", FORMATS)
def test_long_runs_do_not_hang(format, piece):
    """Any pattern that took quadratic time would need minutes here."""
    assert refused(SAMPLES[format].replace("0.55", piece * 100_001), format).code == "invalid_model"


_SPLICES = [*'(){};,|"\\%=<>/&\0\n', "", "/*", "//", "-1", "1e999", "9" * 30, "é", "a:b", "default", "table", "node"]


def mutated(text, rng):
    pieces = re.findall(r"<[^<>]*>|[\w.]+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        new = rng.choice([[rng.choice(_SPLICES)], pieces[other : other + rng.randint(1, 8)]])
        pieces[at : at + rng.choice([0, 1, 1, 4])] = new
    return "".join(pieces)


@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_is_refused_or_read_whole(format):
    rng, accepted = random.Random(0), 0
    for _ in range(600):
        try:
            network = read(mutated(SAMPLES[format], rng), format)
        except CliquefitError:
            continue
        accepted += 1
        other = rng.choice(list(FORMATS))
        assert labelled(read(write_network(network, other), other)) == labelled(network)
    assert 0 < accepted < 300
