import gzip
import itertools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from core.formats import FORMATS, format_of, write_network
from tests.formats.helpers import labelled, read, variables
from tests.formats.samples import BIF, CPT, NET, SAMPLES, XDSL, XMLBIF

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
BY_STATES = " ".join(map(str, np.transpose(CPT).flat))


def bif_with(entries):
    return BIF[: BIF.index("  (no, drip)")] + entries + "}"


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_gives_the_same_network(format):
    found = variables(SAMPLES[format], format)
    assert (found["wet"].parents, found["wet"].states, found["wet"].cpt) == (["rain", "hose"], ["wet", "dry"], CPT)
    assert (found["hose"].states, found["hose"].cpt) == (["on", "off", "drip"], [[0.5, 0.25, 0.25]])
    assert found["rain"].meta["position"] == [10, 20]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(format, encoding, line_end):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    text = re.sub(r"<\?xml.*?>", declaration, SAMPLES[format]).replace("drip", "très").replace("\n", line_end)
    assert variables(text.encode(encoding), format)["hose"].states == ["on", "off", "très"]


def test_xml_in_a_declared_encoding_after_a_blank_line():
    text = "\n" + XDSL.replace("UTF-8", "GB2312").replace("drip", "故障")
    assert variables(text.encode("gb2312"), "xdsl")["hose"].states[2] == "故障"


def test_a_bif_table_lists_one_state_after_another():
    assert variables(bif_with(f"table {BY_STATES};"), "bif")["wet"].cpt == CPT


def test_a_bif_default_fills_only_the_rows_not_given():
    found = variables(bif_with("(no, on) 1, 0; default 0.5, 0.5; (yes, off) 0, 1;"), "bif")
    assert found["wet"].cpt == [[0.5, 0.5], [0, 1], [0.5, 0.5], [1, 0], [0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize(
    "written, state",
    [
        ('"a, (b); {c} // d"', "a, (b); {c} // d"),
        ("very low", "very low"),
        ("(0_5]", "(0_5]"),
        (">=7.5", ">=7.5"),
        ("Asy/Patch", "Asy/Patch"),
        ("table", "table"),
        ("property", "property"),
    ],
)
def test_bif_states_of_every_dialect(written, state):
    found = variables(BIF.replace("drip", written), "bif")
    assert (found["hose"].states[2], found["wet"].cpt) == (state, CPT)


def test_bif_names_with_spaces():
    assert variables(BIF.replace("hose", "garden hose"), "bif")["wet"].parents == ["rain", "garden hose"]


def test_javabayes_bif():
    text = """network "A b" { property "credal-set 1.1" ; property url http://example.org/a; }
        variable "a-1" { type discrete[2] { "t" "f" }; property "position = (7, 8)" ; }
        variable "b" { property weight = None; type discrete[2] { "t" "f" }; }
        probability ( "a-1" ) { table 0.9995 // p(t | evidence );
            5.0E-4; }
        probability ( "b" "a-1" ) { ("f") 0.5 0.5; ("t") 1 0; }"""
    found = variables(text, "bif")
    assert (found["a-1"].cpt, found["a-1"].meta) == ([[0.9995, 0.0005]], {"position": [7, 8]})
    assert (found["b"].parents, found["b"].cpt) == (["a-1"], [[1, 0], [0.5, 0.5]])


def test_old_xmlbif_lists_one_state_after_another():
    text = XMLBIF.replace("?xml version", "?XML VERSION").replace(' VERSION="0.3"', "")
    text = re.sub(r"0\.1 0\.9.*0\.35", BY_STATES, text, flags=re.DOTALL)
    assert variables(text.replace("DEFINITION", "PROBABILITY").replace("OUTCOME", "VALUE"), "xmlbif")["wet"].cpt == CPT


def test_experience_is_confidence():
    found = variables(NET, "net")
    assert [found[name].confidence for name in ("rain", "hose", "wet")] == [[8], None, [1, 2, 3, 4, 0, 0]]


def test_a_hugin_class():
    text = NET.replace("net {", "class garden { inputs = ();").replace('"; }\nnode', '";\nnode') + "}"
    assert labelled(read(text, "net")) == labelled(read(NET, "net"))


@pytest.mark.parametrize(
    "attributes, states",
    [
        ('states = ("" ""); subtype = interval; state_values = (0 30.0 infinity);', ["0_30", "30_inf"]),
        ('states = ("" ""); subtype = number; state_values = (1.5 4);', ["1.5", "4"]),
        ('states = ("" ""); subtype = boolean;', ["false", "true"]),
        ('states = ("<5%" "a \\"b\\"");', ["<5%", 'a "b"']),
    ],
)
def test_hugin_states(attributes, states):
    assert variables(f"node a {{ {attributes} }} potential (a) {{ data = (1 0); }}", "net")["a"].states == states


@pytest.mark.parametrize(
    "attributes, row",
    [
        ("", [0.5, 0.5]),
        ("data = (1 3);", [0.25, 0.75]),
        ('model_nodes = (); model_data = (if (1 == 1, "x", "y")); data = (1 0);', [1, 0]),
    ],
)
def test_hugin_weights_and_expressions(attributes, row):
    assert variables(f"node a {{ states = (x y); }} potential (a) {{ {attributes} }}", "net")["a"].cpt == [row]


def test_a_deterministic_node_is_a_fixed_table():
    tap = variables(XDSL, "xdsl")["tap"]
    assert (tap.fixed, tap.cpt) == (True, [[0, 1], [1, 0], [0, 1]])


def test_noisy_max_is_the_strongest_of_its_effects():
    absent, leak = [0, 0, 1], [0.01, 0.04, 0.95]
    hose = [[0.5, 0.3, 0.2], absent, [0.1, 0.2, 0.7]]  # the strengths list drip, on, off
    expected = np.zeros((6, 3))
    for row, effects in enumerate(itertools.product(hose, [[0.6, 0.15, 0.25], absent], [leak])):
        for outcomes in itertools.product(range(3), repeat=3):
            expected[row, min(outcomes)] += np.prod([p[s] for p, s in zip(effects, outcomes, strict=True)])
    assert np.array(variables(XDSL, "xdsl")["mud"].cpt) == approx(expected, abs=1e-15)


def test_noisy_max_keeps_a_tiny_leak():
    text = XDSL.replace("0.01 0.04 0.95", "1e-30 0 1")
    assert variables(text, "xdsl")["mud"].cpt[3] == [1e-30, 0, 1]


def test_agrum_lists_xdsl_parents_the_other_way_round():
    text = XDSL.replace('name="The garden"', 'app="aGrUM 1.17.2"')
    text = re.sub("<noisymax.*</noisymax>", "", text, flags=re.DOTALL).replace("rain hose", "hose rain")
    wet = variables(text, "xdsl")["wet"]
    assert (wet.parents, wet.cpt) == (["rain", "hose"], CPT)


def test_unnamed_intervals_are_named_from_their_bounds():
    assert variables(XDSL, "xdsl")["depth"].states == ["-inf_0", "0_2.5", "flood"]


def test_nodes_inside_submodels_count():
    expected = {"label": "Hose & reel", "position": [1, 2], "size": [30, 40], "submodel": "shelf"}
    assert variables(XDSL, "xdsl")["hose"].meta == expected
    nested = XDSL.replace('<cpt id="hose">', '<submodel id="s"><cpt id="hose">').replace("<det", "</submodel><det")
    assert list(variables(nested, "xdsl")) == list(variables(XDSL, "xdsl"))


def test_formats_of_file_names():
    names = ["a.BIF", "b.c.xml", Path("d.bifxml"), "e.net", "f.xdsl", "g.json", "net"]
    assert list(map(format_of, names)) == ["bif", "xmlbif", "xmlbif", "net", "xdsl", None, None]


def test_the_compiler_is_not_loaded():
    subprocess.run([sys.executable, "-c", "import sys, core.formats; assert 'numba' not in sys.modules"], check=True)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the folder of public files is absent")
def test_public_files_pass_through_every_format():
    faulty = ("bif_agrum_default", "influence_diagram", "dynamic")
    files = {path.name: path.read_bytes() for path in (SHARED / "formats").iterdir() if not path.stem.endswith(faulty)}
    files["child.bif"] = gzip.decompress((SHARED / "networks" / "child.bif.gz").read_bytes())
    for name, content in files.items():
        network = read(content, format_of(name))
        for format in FORMATS:
            assert labelled(read(write_network(network, format), format)) == labelled(network), (name, format)
