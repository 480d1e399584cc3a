"""A round trip cannot catch a table in the wrong order; another program's reading can."""

import itertools

import pytest
from pytest import approx

from core.formats import FORMATS, write_network
from tests.formats.helpers import labelled, random_model, read, uneven_model

pytestmark = pytest.mark.parametrize("format", FORMATS)


class Agrum:
    def __init__(self):
        self.gum = pytest.importorskip("pyagrum")

    def load(self, path, format):
        network = self.gum.loadBN(str(path))
        found = {}
        for name in network.names():
            table = network.cpt(name)
            for labels in itertools.product(*(network.variable(member).labels() for member in table.names)):
                family = dict(zip(table.names, labels, strict=True))
                found[name, frozenset(family.items())] = table[family]
        return found

    def save(self, model, path, format):
        network = self.gum.BayesNet("garden")
        for variable in model.variables:
            network.add(self.gum.LabelizedVariable(variable.name, variable.name, variable.states))
        for variable in model.variables:
            for parent in variable.parents:
                network.addArc(parent, variable.name)
        for (name, family), probability in labelled(model).items():
            network.cpt(name)[dict(family)] = probability
        self.gum.saveBN(network, str(path))


class Pgmpy:
    def __init__(self):
        self.files = pytest.importorskip("pgmpy.readwrite")

    def load(self, path, format):
        found = {}
        for table in getattr(self.files, f"{format.upper()}Reader")(str(path)).get_model().get_cpds():
            for labels in itertools.product(*map(table.state_names.get, table.variables)):
                family = dict(zip(table.variables, labels, strict=True))
                found[table.variable, frozenset(family.items())] = table.get_value(**family)
        return found

    def save(self, model, path, format):
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        states = {variable.name: variable.states for variable in model.variables}
        network = DiscreteBayesianNetwork([(parent, v.name) for v in model.variables for parent in v.parents])
        for v in model.variables:
            sizes, names = [len(states[p]) for p in v.parents], {name: states[name] for name in (v.name, *v.parents)}
            network.add_cpds(TabularCPD(v.name, len(v.states), list(zip(*v.cpt, strict=True)), v.parents, sizes, names))
        getattr(self.files, f"{format.upper()}Writer")(network).write(str(path))


@pytest.fixture(params=[Agrum, Pgmpy])
def peer(request):
    return request.param()


@pytest.fixture
def path(tmp_path, format):
    return tmp_path / f"garden{FORMATS[format].extension}"


def test_a_peer_reads_our_files(peer, path, format):
    meta = {"wet": {"label": 'Is it "wet"; 50%?', "position": [10, -20.5]}}
    model = uneven_model(meta=meta, confidence={"wet": 3, "season": 2.5})
    model.meta = {"label": "Our garden"}
    model.variables[2].cpt[0] = [1e-20, 1.0]
    agrum_xdsl = isinstance(peer, Agrum) and format == "xdsl"
    if agrum_xdsl:
        del model.variables[0].meta["label"]  # it would take that for the name
    path.write_bytes(write_network(model, format))
    if agrum_xdsl:
        model.variables[0].parents.reverse()  # it misreads GeNIe's own files the same way
    assert peer.load(path, format) == approx(labelled(model), abs=1e-6)  # pyAgrum reads single precision


def test_a_peer_reads_our_stand_ins(peer, path, format):
    model = random_model({"âge (ans)": ["<5", "5-12", "12+", "1.5"], "2": ["0", "table"]}, {"2": ["âge (ans)"]})
    path.write_bytes(write_network(model, format))
    assert sorted(peer.load(path, format).values()) == approx(sorted(labelled(model).values()), abs=1e-6)


def test_we_read_a_peers_files(peer, path, format):
    model = uneven_model()
    peer.save(model, path, format)
    assert labelled(read(path.read_bytes(), format)) == approx(labelled(model), abs=1e-6)
