"""The Python client of cliquefit: `Client(url).fit(model, data)`."""

from cliquefit_client.client import Client
from cliquefit_client.errors import CliquefitError, FitCancelledError, FitFailedError, RefusedError, UnreachableError
from cliquefit_client.fit import Fit
from cliquefit_client.job import Job
from cliquefit_client.models import network
from cliquefit_client.prediction import Prediction
from cliquefit_client.shapes import Options, Progress

__all__ = [
    "Client",
    "CliquefitError",
    "Fit",
    "FitCancelledError",
    "FitFailedError",
    "Job",
    "Options",
    "Prediction",
    "Progress",
    "RefusedError",
    "UnreachableError",
    "network",
]
