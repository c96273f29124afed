"""Tokens that expire. What a token lets a caller do is tested with the servers."""

from datetime import UTC, datetime, timedelta

import pytest

from graphmem import InputError
from tests.support import command
from tests.support.command import data, failure, ok
from tests.support.later import HOUR, two_hours_on

embedded, embedded_held_open = command.embedded, command.embedded_held_open
in_empty_folder = command.in_empty_folder


def test_a_token_stops_when_it_expires_and_is_listed_until_revoked(memory, monkeypatch):
    tokens = memory.tokens()
    made = [tokens.create("ana", spaces=["a"], role="reader", expires=e) for e in (HOUR, None)]
    (brief, token), (lasting, other) = made
    assert tokens.authenticate(brief).expires_at == token.created_at + HOUR
    two_hours_on(monkeypatch)
    assert (tokens.authenticate(brief), tokens.authenticate(lasting)) == (None, other)
    assert token in tokens.list()
    assert [tokens.revoke(t.id).expired for t in (token, other)] == [True, False]


@pytest.mark.parametrize("expires", [-HOUR, timedelta(), "2020", "soon", timedelta.max, 30])
def test_an_expiry_must_be_a_time_to_come(memory, expires):
    with pytest.raises(InputError, match="expires"):
        memory.tokens().create("ana", spaces=None, role="reader", expires=expires)


def test_the_command_takes_a_length_or_a_date(embedded, monkeypatch):
    made = [data("token create ana --expires", when) for when in ("1h", "2099-03")]
    brief, dated = (embedded.tokens().authenticate(token["secret"]) for token in made)
    assert brief.expires_at == brief.created_at + HOUR
    assert dated.expires_at == datetime(2099, 3, 31, 23, 59, 59, 999999, UTC)
    assert "--expires takes a time such as" in failure("token create ana --expires 3moons")
    two_hours_on(monkeypatch)
    listed = ok("token list")
    assert "expired" in listed and "2099-03-31" in listed
    for token in brief, dated:
        ok("token revoke", token.id)
