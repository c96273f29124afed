"""Every environment variable that graphmem reads. docs/cli.md says what each means."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SecretStr, TypeAdapter
from pydantic_settings import BaseSettings, SettingsConfigDict

from graphmem.errors import ConfigError

SECONDS = Annotated[float, Field(gt=0, lt=10**7)], "a number of seconds"


def checked(source: str, value: object, kind: Any, in_words: str) -> Any:
    """A setting's value as its type. An error never shows it: it may hold a key."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValueError:
        raise ConfigError(f"{source} must be {in_words}") from None


def variable(field: str) -> str:
    """The name of the environment variable that sets a field of `Settings`."""
    prefix = "" if field.startswith(("neo4j_", "openai_", "xdg_")) else "graphmem_"
    return (prefix + field).upper()


def is_server(store: object) -> bool:
    """Whether a store's address, or with None the environment's, is a `graphmem serve`."""
    address = Settings().store if store is None else store
    return isinstance(address, str) and address.lower().startswith(("http://", "https://"))


class Settings(BaseSettings):
    """The environment as it is now. An empty variable counts as unset, and no file is read.

    Every value stays text, and the code that uses one checks it. So a wrong variable stops only
    the calls that need it.
    """

    model_config = SettingsConfigDict(
        alias_generator=variable, case_sensitive=True, env_ignore_empty=True, frozen=True
    )

    # An address may hold a password, so it is left out of the repr.
    store: str = Field(default="memory", repr=False)
    space: str = "default"
    also: str = ""
    actor: str | None = None
    token: SecretStr = SecretStr("")
    allow_http: str | None = None
    vocabulary: str | None = None
    lock_timeout: str = "30"
    index_mb: str = "512"
    cache: str | None = None
    xdg_cache_home: str | None = None
    debug: str | None = None

    llm: str | None = None
    llm_url: str = Field(default="", repr=False)
    llm_key: SecretStr = SecretStr("")
    llm_timeout: str = ""
    llm_temperature: str = ""
    llm_max_tokens: str = ""
    llm_headers: SecretStr = SecretStr("")
    llm_extra_body: str = Field(default="", repr=False)
    embedder: str | None = None
    embedder_url: str = Field(default="", repr=False)
    embedder_key: SecretStr = SecretStr("")
    reranker: str | None = None
    openai_base_url: str = Field(default="", repr=False)
    openai_api_key: SecretStr = SecretStr("")

    neo4j_username: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    neo4j_database: str | None = None

    @property
    def cache_home(self) -> Path:
        """Where graphmem keeps files that it can make again."""
        if self.cache:
            return Path(self.cache).expanduser()
        return Path(self.xdg_cache_home or Path.home() / ".cache") / "graphmem"

    @property
    def secrets(self) -> list[str]:
        """The keys and passwords that are set, for removing them from a message."""
        return [
            value.get_secret_value() for _, value in self if value and isinstance(value, SecretStr)
        ]
