import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from core.errors import CliquefitError
from core.formats import FORMATS, write_network
from tests.formats.helpers import labelled, model, random_model, read, uneven_model, variables
from tests.formats.samples import NET, XDSL

AWKWARD = ["a b", "a_b", "A_B", " a", "<b>&amp;]]>", 'say "hi"\\', "1.5", "0", "-1", "table", "node", "région", "故障"]
AWKWARD += ["x;y{z}", "50%", "a%20b", "// /* */", "line\nbreak\x01", "(0,5]", "a|b", "a:b", "=1+1"]

every_format = pytest.mark.parametrize("format", FORMATS)


def round_trip(network, format):
    return read(write_network(network, format), format)


@every_format
def test_every_digit_of_a_long_table_is_kept(format):
    states = {name: [f"s{n}" for n in range(7)] for name in "abcde"}
    network = random_model(states, {"e": list("dbca")})
    network.variables[0].cpt = [[5e-324, 1e-300, 1 / 3, 2 / 3, 0.0, 0.0, 1e-17]]
    assert [v.cpt for v in round_trip(network, format).variables] == [v.cpt for v in network.variables]


@every_format
def test_awkward_names_read_back_the_same(format):
    parents = dict(zip(AWKWARD[1:], ([name] for name in AWKWARD), strict=False))
    network = random_model(
        dict.fromkeys(AWKWARD, AWKWARD), parents, meta={name: {"label": f"{name}!"} for name in AWKWARD}
    )
    back = round_trip(network, format)
    assert labelled(back) == labelled(network)
    assert [variable.meta["label"] for variable in back.variables] == [f"{name}!" for name in AWKWARD]


_names = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=6).filter(str.strip)


@every_format
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(_names, min_size=2, max_size=4, unique=True))
def test_any_names_read_back_the_same(format, names):
    network = random_model(dict.fromkeys(names, names), {names[0]: names[1:]})
    assert labelled(round_trip(network, format)) == labelled(network)


def test_a_name_changed_in_another_tool_keeps_the_change():
    text = write_network(random_model({"a": ["very low", "very high"]}, {}), "xdsl").decode()
    assert variables(text.replace('"very_high"', '"top"'), "xdsl")["a"].states == ["very low", "top"]


@every_format
def test_positions_and_display_names_survive(format):
    meta = {"label": "Is it <wet>?", "position": [-30, 400]}
    network = uneven_model(meta={"wet": meta})
    network.meta = {"label": "Our garden"}
    back = round_trip(network, format)
    assert {v.name: v.meta for v in back.variables}["wet"] == meta
    assert back.meta["label"] == "Our garden"


@every_format
def test_meta_of_any_other_shape_is_passed_over(format):
    network = uneven_model(meta={"wet": {"label": 3, "position": "left", "size": [1e300, 1], "submodel": []}})
    network.meta = {"label": None, "submodels": {"a": {"submodel": "a"}, "b": 1}}
    assert labelled(round_trip(network, format)) == labelled(network)


def test_a_genie_diagram_comes_back_with_its_submodels():
    network = read(XDSL, "xdsl")
    back = round_trip(network, "xdsl")
    assert back.meta == network.meta and back.meta["submodels"]["shelf"]["submodel"] == "shed"
    assert back.variables[:2] == network.variables[:2]
    assert [variable.name for variable in back.variables if variable.fixed] == ["tap"]


def test_genie_gets_parents_first_and_a_place_for_every_node():
    root = etree.fromstring(write_network(uneven_model(), "xdsl"))
    order = root.xpath("nodes/*/@id")
    assert order.index("season") < order.index("rain") < order.index("wet") > order.index("hose")
    assert len(set(root.xpath("//node/position/text()"))) == 4


def test_confidence_is_experience():
    network = read(NET, "net")
    assert round_trip(network, "net").variables == network.variables
    back = round_trip(uneven_model(confidence={"rain": 2.5, "season": 7}), "net")
    assert [variable.confidence for variable in back.variables] == [None, [7], [2.5] * 4, None]


@every_format
def test_a_shared_table_is_written_for_each_variable(format):
    network = model({"name": "a", "states": ["x", "y"], "cpt": [[0.25, 0.75]]}, {"name": "b", "same_as": "a"})
    assert round_trip(network, format).variables[1].cpt == [[0.25, 0.75]]


@every_format
def test_a_model_without_tables_is_refused(format):
    with pytest.raises(CliquefitError, match="Fit it first"):
        write_network(model({"name": "a", "states": ["x", "y"]}), format)
