"""Absolute times: every spelling of one moment reads alike, and nothing is guessed."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError
from graphmem.temporal.instants import parse_time

MOMENT = datetime(2024, 3, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-14T21:30:00Z", "2024-03-14t21:30z", "20240314T213000Z", "20240314213000"),
        *(" 2024-03-14 21:30 ", "2024/03/14 (Thu) 21:30", "2024年3月14日 21:30"),
        *("14.03.2024 21:30", "14/3/24 21:30", "3/14/2024, 9:30\u202fPM", "14-MAR-2024 9.30pm"),
        *("March 14th, 2024 at 9:30 p.m.", "Thu, 14 Mar 2024 22:30:00 +0100"),
        *("Thu Mar 14 21:30:00 UTC 2024", "2024-03-14 17:30 EDT", "2024-03-15 06:30 Asia/Tokyo"),
        "Thu Mar 14 2024 22:30:00 GMT+0100 (Central European Standard Time)",
        *(1710451800, 1710451800.0, 1710451800000, "1710451800", "1710451800000000"),
        MOMENT.replace(tzinfo=None),
    ],
)
def test_spellings_of_one_moment(value):
    assert parse_time(value) == MOMENT


def test_the_speakers_offset_is_kept():
    assert parse_time("2025-01-02T00:30+09:00").utcoffset() == timedelta(hours=9)
    oslo = ZoneInfo("Europe/Oslo")
    assert parse_time("2024-07-01 12:00", zone=oslo).isoformat() == "2024-07-01T12:00:00+02:00"
    assert parse_time("2024-07-01 12:00Z", zone=oslo).utcoffset() == timedelta(0)


@pytest.mark.parametrize(
    ("value", "first", "last"),
    [
        ("2024", "2024-01-01", "2024-12-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("Feb 2023", "2023-02-01", "2023-02-28"),
        ("2024-W11", "2024-03-11", "2024-03-17"),
        (date(2024, 3, 14), "2024-03-14", "2024-03-14"),
    ],
)
def test_a_bare_period_means_its_first_instant_or_its_last(value, first, last):
    assert parse_time(value).isoformat() == f"{first}T00:00:00+00:00"
    assert parse_time(value, last=True).isoformat() == f"{last}T23:59:59.999999+00:00"


def test_day_first_settles_an_ambiguous_date():
    assert parse_time("01/02/2024", day_first=True).month == 2
    assert parse_time("01/02/2024", day_first=False).month == 1


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2024", "is ambiguous"),
        *((value, "does not exist") for value in ("2023-02-29", "2024-03-14 25:00")),
        ("2024-03-14 09:00 Mars/Olympus", "no time zone is called Mars/Olympus"),
        *((value, "is out of range") for value in ("9999-12-31", 1e30, float("inf"))),
        *(
            (value, "is not an absolute date")
            for value in ("", "yesterday", "March 14", "09:30", "2024-03-14 09:00 IST", True, [])
        ),
    ],
)
def test_errors_name_the_argument_and_the_cause(value, cause):
    with pytest.raises(InputError, match=f"^valid_from .*{cause}"):
        parse_time(value, what="valid_from")


PIECES = ["2024", "0001", "9999", "03", "14", "31", "00", "60", "pm", "UTC", "Mar", "Asia/Tokyo"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, *"3-/.:TZ+W٣²e "]), max_size=12).map("".join) | st.floats()
)
def test_any_value_gives_an_aware_time_or_an_input_error(value):
    try:
        moment = parse_time(value)
    except InputError:
        return
    assert parse_time(moment.isoformat()).timestamp() == moment.timestamp()
    assert moment.utcoffset() is not None
