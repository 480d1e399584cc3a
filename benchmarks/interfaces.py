"""The stages of a fit, as each of the three interfaces offers them.

A method prepares its stage off the clock, and returns the call to time.
Where there is no such stage, there is no method.
"""

import json
import subprocess
import tempfile
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from benchmarks import serving, workloads
from tests.support.deployment import COMMAND


class Material:
    """A model and rows sampled from it, in each form that an interface takes. A form is made when first asked for."""

    def __init__(self, service, variables, table, **options):
        self.api, self.folder = service.api, Path(tempfile.mkdtemp(dir=service.folder))
        self.variables, self.table, self.options = variables, table, options
        self.model = workloads.without_tables(variables)

    def request(self, data):
        return json.dumps({"model": self.model, "data": data, "options": self.options})

    @cached_property
    def csv(self):
        return workloads.write_csv(self.table, self.folder / "rows.csv")

    @cached_property
    def dataset(self):
        return serving.upload_file(self.api, self.csv)

    @cached_property
    def fit_id(self):
        return serving.fit(self.api, self.request(self.dataset))[0]

    @cached_property
    def model_file(self):
        (path := self.folder / "model.json").write_text(json.dumps(self.model))
        return path

    @cached_property
    def bif_file(self):
        (path := self.folder / "model.bif").write_bytes(workloads.as_bif(self.variables))
        return path


class Http:
    """Bodies are encoded beforehand, and answers are received but not decoded."""

    def __init__(self, api):
        self.api = api

    def upload(self, material):
        return partial(serving.upload_file, self.api, material.csv)

    def fit(self, material):
        return partial(serving.fit, self.api, material.request(material.dataset))

    def fit_inline(self, material):
        return partial(serving.fit, self.api, material.request(workloads.inline(material.table)))

    def trace(self, material):
        return self._get(material, "trace")

    def poll(self, material):
        return self._get(material, f"trace?after={self.api.read(f'/fits/{material.fit_id}/trace')['cursor']}")

    def result(self, material):
        return self._get(material, "result")

    def tables(self, material):
        return self._get(material, "cpts")

    def export(self, material):
        return self._get(material, "model?format=bif")

    def import_network(self, material):
        return self._post("/networks/import?format=bif", material.bif_file.read_bytes())

    def predict(self, material):
        target = [material.variables[0]["name"]]
        question = {"data": workloads.inline(material.table), "targets": target, "ignore_columns": target}
        return self._post(f"/fits/{material.fit_id}/predict", json.dumps(question))

    def _get(self, material, part):
        path = f"/fits/{material.fit_id}/{part}"
        return lambda: self.api.get(path).raise_for_status()

    def _post(self, path, content):
        return lambda: self.api.post(path, content=content).raise_for_status()


class PythonClient:
    """From Python objects to Python objects: frames, where the client offers them."""

    def __init__(self, client):
        self.client = client

    def upload(self, material):
        return partial(self.client.upload, material.csv)

    def upload_pandas(self, material):
        return partial(self.client.upload, workloads.as_arrow(material.table).to_pandas())

    def upload_polars(self, material):
        return partial(self.client.upload, pl.from_arrow(workloads.as_arrow(material.table)))

    def fit(self, material):
        return partial(self.client.fit, material.model, material.dataset, **material.options)

    def fit_inline(self, material):
        frame = workloads.as_arrow(material.table).to_pandas()
        return partial(self.client.fit, material.model, frame, **material.options)

    def trace(self, material):
        return self._download(material, lambda fit: fit.trace)

    def result(self, material):
        return self._download(material, lambda fit: fit.result)

    def tables(self, material):
        return self._download(material, lambda fit: fit.cpts)

    def export(self, material):
        return self._download(material, lambda fit: fit.save(material.folder / "fitted.bif"))

    def import_network(self, material):
        return partial(self.client.read_model, material.bif_file)

    def predict(self, material):
        fit, target = self.client.job(material.fit_id).wait(), material.variables[0]["name"]
        frame = workloads.as_arrow(material.table).drop_columns(target).to_pandas()
        return lambda: fit.predict(frame, targets=[target]).to_pandas()

    def _download(self, material, take):
        # A `Fit` keeps what it has downloaded, so each run asks for a new one.
        job = self.client.job(material.fit_id)
        return lambda: take(job.wait())


class CommandLine:
    """Whole commands: each also starts, reads its files and plans."""

    def fit(self, material):
        return self._fit(material, material.model_file)

    def tables(self, material):
        return self._fit(material, material.model_file, "-o", material.folder / "fitted.json")

    def export(self, material):
        return self._fit(material, material.model_file, "-o", material.folder / "fitted.bif")

    def import_network(self, material):
        return self._fit(material, material.bif_file)

    def _fit(self, material, model_file, *flags):
        options = [f"--set={name}={json.dumps(value)}" for name, value in material.options.items()]
        return partial(fit_command, model_file, material.csv, *options, *flags)


def fit_command(*arguments):
    subprocess.run([COMMAND, "fit", *map(str, arguments)], check=True, capture_output=True)
