"""Every setting, declared once. Each is read from the environment variable `LACUNA_<NAME>`."""

from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from lacuna.model import input_error


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LACUNA_", env_ignore_empty=True, validate_default=True)

    home: Path = Path("lacuna-data")
    """The workspace: the managed database and the caches."""
    downloads: Path = Field(default_factory=lambda: user_cache_path("lacuna"))
    """Where Neo4j's jars are kept, for all workspaces."""

    neo4j_uri: str | None = None
    """An outside server. Without one, Lacuna runs its own."""
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str | None = None
    """By default, the user's home database."""
    neo4j_heap_mb: PositiveInt | None = None
    """The managed server's largest heap. By default it follows the machine's memory."""
    idle_minutes: PositiveFloat = 15
    """The managed server stops once no process has used it for this long."""

    token: SecretStr | None = None
    """The API's bearer token. Required to listen on any address but loopback."""
    allowed_hosts: str = ""
    """Host names, separated by commas, under which the API answers besides loopback."""

    query_timeout_seconds: PositiveFloat = 30
    """How long one rule may run in Neo4j."""
    write_wait_seconds: PositiveFloat = 60
    """How long to wait for another process's change of facts."""
    max_body_bytes: PositiveInt = 32 * 2**20
    """The size of a JSON request."""
    max_rule_atoms: PositiveInt = 12
    """The atoms in one rule, head included."""

    @field_validator("home", "downloads")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @classmethod
    def load(cls, **overrides: Any) -> "Settings":
        """The environment's settings, with every override that is not None on top."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as invalid:
            error = input_error(invalid)
            error.field = f"LACUNA_{error.field}".upper()
            raise error from None
