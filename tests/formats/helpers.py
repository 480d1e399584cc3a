import itertools

import numpy as np
import pytest

from core.errors import CliquefitError
from core.formats import read_network
from core.limits import Limits
from core.spec import NetworkModel


def read(content, format, **limits):
    return read_network(content.encode() if isinstance(content, str) else content, format, Limits(**limits))


def variables(content, format):
    return {variable.name: variable for variable in read(content, format).variables}


def refused(content, format, **limits):
    with pytest.raises(CliquefitError) as caught:
        read(content, format, **limits)
    return caught.value


def model(*variables, **fields):
    return NetworkModel.model_validate({"variables": list(variables), **fields})


def random_model(states, parents, seed=0, **extras):
    """`states`, `parents` and each of `extras` are keyed by variable."""
    rng = np.random.default_rng(seed)
    listed = []
    for name, own in states.items():
        rows = int(np.prod([len(states[parent]) for parent in parents.get(name, [])]))
        cpt = rng.dirichlet(np.ones(len(own)), rows).tolist()
        given = {field: values[name] for field, values in extras.items() if name in values}
        listed.append({"name": name, "states": own, "parents": parents.get(name, []), "cpt": cpt, **given})
    return model(*listed)


def uneven_model(**extras):
    """Children come before parents, and no two axes of a table are alike, so that any wrong order shows."""
    states = {"wet": ["dry", "damp", "soaked"], "season": ["w", "sp", "su", "a"], "rain": ["yes", "no"]}
    states["hose"] = ["on", "off", "drip", "burst", "lost"]
    return random_model(states, {"wet": ["rain", "season", "hose"], "rain": ["season"]}, **extras)


def labelled(network):
    """Each probability, keyed by its variable and the states of its whole family."""
    states = {variable.name: variable.states for variable in network.variables}
    return {
        (variable.name, frozenset(zip(family, labels, strict=True))): probability
        for variable in network.variables
        for family in [[*variable.parents, variable.name]]
        for labels, probability in zip(
            itertools.product(*map(states.get, family)), itertools.chain(*variable.cpt), strict=True
        )
    }
