"""Access tokens. They live in the store, hashed, so that all its servers share them."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import get_args

from graphmem import arguments, limits
from graphmem.calls import Role
from graphmem.errors import InputError, NotFoundError
from graphmem.model import Value
from graphmem.store.base import Row, Store
from graphmem.temporal.instants import When, parse_time

_SECRET = re.compile(r"gmt_(?P<id>[0-9a-f]{12})_[0-9a-f]{48}")


class AccessToken(Value):
    """Who a caller is and what they may do. `spaces` is None for every space."""

    id: str
    actor: str
    role: Role
    spaces: list[str] | None
    name: str | None = None
    created_at: datetime
    expires_at: datetime | None = None

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    def covers(self, space: str) -> bool:
        return self.spaces is None or space in self.spaces

    def acts_as(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)


class AccessTokens:
    """The tokens of one store."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(
        self,
        actor: str,
        *,
        spaces: Iterable[str] | None,
        role: Role,
        name: str | None = None,
        expires: timedelta | When | None = None,
    ) -> tuple[str, AccessToken]:
        """A new token and its secret, which cannot be had again.

        `expires` is how long it lasts, or when it stops: a day, month or year means its end.
        """
        now = datetime.now(UTC)
        if spaces is not None:
            named = [spaces] if isinstance(spaces, str) else spaces
            spaces = sorted({arguments.name("space", space) for space in named})
            if not spaces:
                raise InputError("a token needs at least one space, or None for all of them")
        token = AccessToken(
            id=secrets.token_hex(6),
            actor=arguments.name("actor", actor),
            role=arguments.one_of("role", role, Role),
            spaces=spaces,
            name=None if name is None else arguments.prose("name", name, limits.NAME_CHARS),
            created_at=now,
            expires_at=None if expires is None else _expiry(expires, now),
        )
        secret = f"gmt_{token.id}_{secrets.token_hex(24)}"
        stored = token.model_dump(include={"id", "actor", "role", "name"}, exclude_none=True) | {
            "space": "",
            "spaces": json.dumps(token.spaces),
            "createdAt": token.created_at.isoformat(),
            "hash": _hash(secret),
        }
        if token.expires_at:
            stored["expiresAt"] = token.expires_at.isoformat()
        self._store.write(lambda run: run("write/token", token=stored))
        return secret, token

    def list(self) -> list[AccessToken]:
        """The tokens that are not revoked, oldest first. Some may have expired."""
        tokens = (_token(row["token"]) for row in self._store.read("read/tokens"))
        return sorted(tokens, key=lambda token: token.created_at)

    def revoke(self, token_id: str) -> AccessToken:
        """Remove a token. Every server refuses it from its next request on."""
        stored = self._stored(arguments.name("token_id", token_id))
        if stored is None:
            shown = "given (pass its id, not its secret)" if "gmt_" in token_id else repr(token_id)
            raise NotFoundError(f"no token has the id {shown}")
        self._store.write(lambda run: run("write/token_removal", id=token_id))
        return _token(stored)

    def authenticate(self, secret: str) -> AccessToken | None:
        """The token that has this secret, unless it is revoked or has expired."""
        match = _SECRET.fullmatch(secret)
        stored = self._stored(match["id"]) if match else None
        if stored is None or not hmac.compare_digest(stored["hash"], _hash(secret)):
            return None
        token = _token(stored)
        return None if token.expired else token

    def _stored(self, token_id: str) -> Row | None:
        rows = self._store.read("read/token", id=token_id)
        return rows[0]["token"] if rows else None


def _expiry(expires: timedelta | When, now: datetime) -> datetime:
    if not isinstance(expires, timedelta):
        end = parse_time(expires, last=True, what="expires")
    elif abs(expires) < timedelta(days=365_000):
        end = now + expires
    else:
        raise InputError("expires is out of range; leave it out for a token that does not expire")
    if end <= now:
        raise InputError(f"expires must be in the future, not {end:%Y-%m-%d %H:%M:%S %Z}")
    return end.astimezone(UTC)


def _hash(secret: str) -> str:
    """A secret has 192 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(stored: Row) -> AccessToken:
    decoded = {
        "spaces": json.loads(stored["spaces"]),
        "created_at": stored["createdAt"],
        "expires_at": stored.get("expiresAt"),
    }
    return AccessToken.model_validate(stored | decoded, extra="ignore")
