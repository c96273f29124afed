"""Moves the clock that access tokens read."""

from datetime import datetime, timedelta

from graphmem import access_tokens

HOUR = timedelta(hours=1)


def two_hours_on(monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + 2 * HOUR

    monkeypatch.setattr(access_tokens, "datetime", Later)
