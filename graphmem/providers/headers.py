"""The headers of a request to an OpenAI-compatible service."""

from collections.abc import Mapping

import openai

_OWN_HEADERS = ("accept", "content-type", "user-agent", "x-stainless-")


def request_headers(
    client: openai.OpenAI, is_openai: bool, given: Mapping[str, str]
) -> dict[str, str | openai.Omit]:
    """The client fills some headers from OPENAI_* variables, and only OpenAI may have those."""
    # Some versions of the client replace a header only if its case is the same.
    usual = {name.lower(): name for name in ("Authorization", *client.default_headers)}
    headers: dict[str, str | openai.Omit] = {}
    if not is_openai:
        headers = {name: openai.omit for name in usual if not name.startswith(_OWN_HEADERS)}
        headers["authorization"] = f"Bearer {client.api_key}"
    if client.api_key != "none" and "api-version" in client.default_query:  # Azure
        headers["api-key"] = client.api_key
    return {usual.get(name, name): value for name, value in {**headers, **given}.items()}
