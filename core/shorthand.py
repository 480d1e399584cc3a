"""Mixtures and k-means written out as the networks that they are."""

from core.errors import quote, refusal
from core.spec import AnyModel, CategoricalVariable, GaussianVariable, KMeansModel, MixtureModel, NetworkModel, Variable

COMPONENT, CONTINUOUS = "component", "continuous"
CLUSTER, CENTERS = "cluster", "centers"


def as_network(model: AnyModel) -> NetworkModel:
    if isinstance(model, NetworkModel):
        return model
    variables = _mixture(model) if isinstance(model, MixtureModel) else _kmeans(model)
    return NetworkModel(variables=variables, meta=model.meta)


def _mixture(model: MixtureModel) -> list[Variable]:
    if not model.categorical and not model.continuous:
        raise refusal("invalid_model", "/model", "A mixture needs columns, in categorical or continuous or both.")
    for name in (COMPONENT, CONTINUOUS) if model.continuous else (COMPONENT,):
        if name in model.categorical:
            detail = f"A mixture names one of its own variables {quote(name)}. Rename that column, or send a network."
            raise refusal("invalid_model", "/model/categorical", detail)
    variables: list[Variable] = [CategoricalVariable(name=COMPONENT, hidden=True, cardinality=model.components)]
    variables += [CategoricalVariable(name=name, parents=[COMPONENT]) for name in model.categorical]
    if model.continuous:
        shape = model.model_dump(include={"covariance", "tied"})
        variables.append(
            GaussianVariable(kind="gaussian", name=CONTINUOUS, parents=[COMPONENT], columns=model.continuous, **shape)
        )
    return variables


def _kmeans(model: KMeansModel) -> list[Variable]:
    """Its equal weights and unit variances are left for `core.knowledge` to fix."""
    if model.centers is not None and (
        len(model.centers) != model.clusters or {len(c) for c in model.centers} != {len(model.columns)}
    ):
        detail = (
            f"centers needs {model.clusters:,} rows, one per cluster, of {len(model.columns):,} values, one per column."
        )
        raise refusal("invalid_model", "/model/centers", detail)
    return [
        CategoricalVariable(name=CLUSTER, hidden=True, cardinality=model.clusters),
        GaussianVariable(
            kind="gaussian",
            name=CENTERS,
            parents=[CLUSTER],
            columns=model.columns,
            covariance="spherical",
            means=model.centers,
        ),
    ]
