"""The settings of every process, from `CLIQUEFIT_*` environment variables."""

import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from loky import cpu_count
from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.limits import Limits

if TYPE_CHECKING:  # SQLAlchemy is slow to import, and `cliquefit fit` has no use for it
    from store.database import Database

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_KEY_PAIR = re.compile(r"([^:\s]+):([!-~]+)")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLIQUEFIT_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("cliquefit"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    api_keys: Annotated[list[tuple[str, SecretStr]], NoDecode] = []
    behind_gateway: bool = False

    threads: PositiveInt = Field(default_factory=cpu_count)
    workers: PositiveInt = Field(default_factory=lambda: min(cpu_count(), 4))
    lease_seconds: Annotated[float, Field(ge=0.5, le=86_400)] = 30
    retention_days: Positive | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    time_limit_seconds: Positive = 86_400
    prediction_seconds: Positive = 60
    max_body_bytes: PositiveInt = 32 * 2**20
    max_dataset_bytes: PositiveInt = Limits.dataset_bytes
    max_dataset_columns: PositiveInt = Limits.dataset_columns
    max_prediction_bytes: PositiveInt = Limits.prediction_bytes
    max_waiting_fits: PositiveInt = 10_000
    max_variables: PositiveInt = Limits.variables
    max_table_cells: PositiveInt = Limits.table_cells
    max_fit_memory_bytes: PositiveInt = Limits.fit_memory_bytes
    max_restarts: PositiveInt = Limits.restarts
    max_iterations: PositiveInt = Limits.iterations
    max_trace_iterations: PositiveInt = Limits.trace_iterations

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = []
        for number, entry in enumerate(value.split(","), 1):
            if not (pair := _KEY_PAIR.fullmatch(entry.strip())):
                raise ValueError(f"entry {number} is not of the form owner:key, in ASCII with no spaces")
            pairs.append(pair.groups())
        if len({key for _, key in pairs}) < len(pairs):
            raise ValueError("the same key is listed twice")
        return pairs

    @field_validator("database_url")
    @classmethod
    def _check_database(cls, value: SecretStr | None) -> SecretStr | None:
        if value is not None:
            from sqlalchemy import exc, make_url

            with contextlib.suppress(exc.ArgumentError, ValueError):
                url = make_url(value.get_secret_value())
                is_file = url.drivername == "sqlite" and url.database not in (None, "", ":memory:")
                if is_file or url.get_backend_name() in ("postgresql", "postgres"):
                    return value
            raise ValueError("expected postgresql://user:password@host:port/name, or sqlite:///file")
        return value

    @field_validator("broker_url")
    @classmethod
    def _check_broker(cls, value: SecretStr | None) -> SecretStr | None:
        if value is not None and not value.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("expected redis://:password@host:port/0, or rediss:// for TLS")
        return value

    def limits(self) -> Limits:
        return Limits(
            variables=self.max_variables,
            table_cells=self.max_table_cells,
            fit_memory_bytes=self.max_fit_memory_bytes,
            restarts=self.max_restarts,
            iterations=self.max_iterations,
            trace_iterations=self.max_trace_iterations,
            prediction_bytes=self.max_prediction_bytes,
            dataset_bytes=self.max_dataset_bytes,
            dataset_columns=self.max_dataset_columns,
        )

    def make_data_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir

    def open_database(self) -> "Database":
        from sqlalchemy import URL, make_url

        from store.database import Database

        if self.database_url:
            url = make_url(self.database_url.get_secret_value())
        else:
            file = self.make_data_dir() / "cliquefit.db"
            # The file holds every owner's data, and the folder may be one that others can read.
            if not file.exists():
                file.touch(mode=0o600)
            url = URL.create("sqlite", database=str(file))
        return Database(url, stall_seconds=self.lease_seconds)
