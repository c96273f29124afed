"""Time phrases: what they resolve to, what bounds they state, and where they are in a text."""

import inspect
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import time_phrases
from graphmem.temporal.phrases import bounds, find, resolve
from graphmem.temporal.phrases.words import ENGLISH

ZONE = timezone(timedelta(hours=-4))
SAID = datetime(2024, 6, 12, 15, 30, tzinfo=ZONE)  # a Wednesday


def moment(text):
    if text in ("-", "said"):
        return SAID if text == "said" else None
    return datetime.fromisoformat(text).replace(tzinfo=ZONE)


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


PERIODS = """
today | past | 2024-06-12 2024-06-13 day
just | past | 2024-06-12 2024-06-13 day
this morning | past | 2024-06-12 2024-06-12T12:00 day
last night | past | 2024-06-11T18:00 2024-06-12 day
the day before yesterday | past | 2024-06-10 2024-06-11 day
yesterday at 3:15 p.m. | past | 2024-06-11T15:15 2024-06-11T15:16 minute
tomorrow at 9am | future | 2024-06-13T09:00 2024-06-13T10:00 hour
on Friday | past | 2024-06-07 2024-06-08 day
on Friday | future | 2024-06-14 2024-06-15 day
on Friday | present | 2024-06-14 2024-06-15 day
on Wednesday | past | 2024-06-05 2024-06-06 day
last Tuesday | past | 2024-06-11 2024-06-12 day
last Wednesday | present | 2024-06-05 2024-06-06 day
next Friday | past | 2024-06-21 2024-06-22 day
this coming Friday | past | 2024-06-14 2024-06-15 day
Monday of last week | past | 2024-06-03 2024-06-04 day
Friday the 14th | past | 2024-06-14 2024-06-15 day
last weekend | past | 2024-06-08 2024-06-10 day
this weekend | past | 2024-06-08 2024-06-10 day
this weekend | present | 2024-06-15 2024-06-17 day
two weekends ago | past | 2024-06-01 2024-06-03 day
Memorial Day weekend | past | 2024-05-25 2024-05-28 day
last week | past | 2024-06-03 2024-06-10 week
the week before last | past | 2024-05-27 2024-06-03 week
the second week of May | past | 2024-05-06 2024-05-13 week
the last Friday in May | past | 2024-05-31 2024-06-01 day
the 3rd | past | 2024-06-03 2024-06-04 day
the 3rd | future | 2024-07-03 2024-07-04 day
the 31st | future | 2024-07-31 2024-08-01 day
the 5th of next month | future | 2024-07-05 2024-07-06 day
February 29 | future | 2028-02-29 2028-03-01 day
Sept. 3rd, 2021 | future | 2021-09-03 2021-09-04 day
as of May 3 | present | 2024-05-03 2024-05-04 day
25/12/2023 | past | 2023-12-25 2023-12-26 day
May twenty-one | past | 2024-05-21 2024-05-22 day
14Jan2020 | past | 2020-01-14 2020-01-15 day
within ten days from now | future | said 2024-06-23 day
25-12-2023 | past | 2023-12-25 2023-12-26 day
3-Mar-21 | past | 2021-03-03 2021-03-04 day
2023-04-05 | past | 2023-04-05 2023-04-06 day
2023-04 | past | 2023-04-01 2023-05-01 month
2023-04-05T10:00:30Z | past | 2023-04-05T06:00:30 2023-04-05T06:00:31 second
2023-04-05 10:00 | past | 2023-04-05T10:00 2023-04-05T10:01 minute
on Christmas Eve | past | 2023-12-24 2023-12-25 day
on New Year’s Day | future | 2025-01-01 2025-01-02 day
last Thanksgiving | past | 2023-11-23 2023-11-24 day
Easter 2025 | past | 2025-04-20 2025-04-21 day
in March | past | 2024-03-01 2024-04-01 month
IN MARCH. | future | 2025-03-01 2025-04-01 month
in June | past | 2024-06-01 2024-07-01 month
last June | past | 2023-06-01 2023-07-01 month
March of last year | past | 2023-03-01 2023-04-01 month
mid-May | past | 2024-05-11 2024-05-21 day
late June | past | 2023-06-16 2023-07-01 day
early 2020 | past | 2020-01-01 2020-07-01 month
the end of the month | future | 2024-06-21 2024-07-01 day
earlier this year | past | 2024-01-01 2024-06-13 year
Q4 | past | 2023-10-01 2024-01-01 quarter
Q4 | future | 2024-10-01 2025-01-01 quarter
last summer | past | 2023-06-01 2023-09-01 season
last winter | past | 2023-12-01 2024-03-01 season
the summer of '19 | past | 2019-06-01 2019-09-01 season
back in 2019 | past | 2019-01-01 2020-01-01 year
in the 90s | past | 1990-01-01 2000-01-01 year
three days ago | past | 2024-06-09 2024-06-10 day
a couple of weeks ago | past | 2024-05-27 2024-06-03 week
about a month ago | past | 2024-05-01 2024-06-01 month
a year and a half ago | past | 2022-12-01 2023-01-01 month
a year ago today | past | 2023-06-12 2023-06-13 day
2 hours ago | past | 2024-06-12T13:00 2024-06-12T14:00 hour
in two weeks | future | 2024-06-24 2024-07-01 week
two days before Christmas | past | 2023-12-23 2023-12-24 day
since 2019 | present | 2019-01-01 said year
since August | present | 2023-08-01 said month
for three years now | past | 2021-06-12 said year
in the past month | past | 2024-05-12 said month
until Friday | present | said 2024-06-15 day
for the next two weeks | future | said 2024-06-27 week
from 2015 to 2017 | past | 2015-01-01 2017-01-01 year
from 2015 through 2017 | past | 2015-01-01 2018-01-01 year
May 4-22 | past | 2024-05-04 2024-05-23 day
May 4-6, 2021 | past | 2021-05-04 2021-05-07 day
from November to February 2020 | past | 2019-11-01 2020-02-01 month
like two weeks ago | past | 2024-05-27 2024-06-03 week
2-3 weeks ago | past | 2024-05-20 2024-06-03 week
a day or two ago | past | 2024-06-10 2024-06-12 day
in two or three months | future | 2024-08-01 2024-10-01 month
less than a week ago | past | 2024-06-05 said week
last nite | past | 2024-06-11T18:00 2024-06-12 day
the Sunday before last | past | 2024-06-02 2024-06-03 day
two winters ago | past | 2022-12-01 2023-03-01 season
three Fridays ago | past | 2024-05-24 2024-05-25 day
two years ago in March | past | 2022-03-01 2022-04-01 month
last year in March | past | 2023-03-01 2023-04-01 month
a week from Monday | future | 2024-06-24 2024-06-25 day
tomorrow at 3 | future | 2024-06-13 2024-06-14 day
tomorrow at 10:30 | future | 2024-06-13T10:30 2024-06-13T10:31 minute
tomorrow at 7 in the evening | future | 2024-06-13T19:00 2024-06-13T20:00 hour
Friday 3pm PDT | future | 2024-06-14T18:00 2024-06-14T19:00 hour
by EOD Friday | future | 2024-06-14 2024-06-15 day
Q1'24 | past | 2024-01-01 2024-04-01 quarter
going on three years | present | 2021-06-12 said year
2023/05/20 (Sat) 02:21 | past | 2023-05-20T02:21 2023-05-20T02:22 minute
in 2019 or 2020 | past | 2019-01-01 2021-01-01 year
in March or April | past | 2024-03-01 2024-05-01 month
a week tomorrow | future | 2024-06-20 2024-06-21 day
Friday week | future | 2024-06-21 2024-06-22 day
in the new year | future | 2025-01-01 2025-02-01 month
by close of business Friday | future | 2024-06-14 2024-06-15 day
no later than Friday | future | 2024-06-14 2024-06-15 day
last year around this time | past | 2023-06-01 2023-07-01 month
two years ago now | past | 2022-01-01 2023-01-01 year
for 10+ years | present | 2014-06-12 said year
YTD | past | 2024-01-01 2024-06-13 year
hace dos semanas | past | 2024-05-27 2024-06-03 week
el lunes pasado | past | 2024-06-10 2024-06-11 day
depuis 2019 | present | 2019-01-01 said year
bis Freitag | present | said 2024-06-15 day
l’année dernière | past | 2023-01-01 2024-01-01 year
kemarin | past | 2024-06-11 2024-06-12 day
ayer | past | 2024-06-11 2024-06-12 day
en marzo | past | 2024-03-01 2024-04-01 month
en marzo | future | 2025-03-01 2025-04-01 month
ab 1. Oktober | future | 2024-10-01 2024-10-02 day
a partir del 1 de octubre | future | 2024-10-01 2024-10-02 day
4月から | past | 2024-04-01 2024-05-01 month
vor zwei Wochen | past | 2024-05-27 2024-06-03 week
am 3. März 2020 | past | 2020-03-03 2020-03-04 day
gestern um 15:30 | past | 2024-06-11T15:30 2024-06-11T15:31 minute
2020年3月 | past | 2020-03-01 2020-04-01 month
вчера | past | 2024-06-11 2024-06-12 day
Tue, 3 Mar 2020 10:00:00 +0100 | past | 2020-03-03T05:00 2020-03-03T05:00:01 second
"""


@pytest.mark.parametrize(("phrase", "tense", "expected"), rows(PERIODS))
def test_resolves(phrase, tense, expected):
    start, end, precision = expected.split()
    period = resolve(phrase, SAID, tense)
    assert (period.start, period.end, period.precision) == (moment(start), moment(end), precision)
    assert period.start.tzinfo is period.end.tzinfo is ZONE


@pytest.mark.parametrize(
    "phrase",
    [
        *("", "...", "recently", "a while ago", "someday", "years ago", "the other day", "out"),
        *("3/7/2017", "February 30", "2023-13-01", "from 2017 to 2015", "the 45th", "every Monday"),
        *("before Easter", "for three years", "two days later", "the next day", "99999 years ago"),
        *("one", "12", "in two days", "the following Monday", "more than a year ago", "at 5 UTC"),
        *("several months ago", "when I was 12", "on my birthday", "por la mañana", "a man"),
        *("in 2015 or 2020", "Monday or Friday", "Friday week"),
    ],
)
def test_never_guesses(phrase):
    assert resolve(phrase, SAID, "past") is None


def test_with_no_tense_a_bare_name_is_past_and_other_words_speak_for_themselves():
    days = {"on Friday": 7, "this Friday": 14, "in two days": 14, "the next day": 13}
    assert {phrase: resolve(phrase, SAID).start.day for phrase in days} == days


BOUNDS = """
since 2019 | | present | 2019-01-01 -
2019 | | present | 2019-01-01 -
in August | | present | 2023-08-01 -
last week | | past | 2024-06-03 -
three years | | present | 2021-06-12 -
for three years now | | present | 2021-06-12 -
for the past two months | | present | 2024-04-12 -
starting Monday | | future | 2024-06-17 -
starting Monday | for two weeks | future | 2024-06-17 2024-07-01
after Christmas | | past | 2023-12-26 -
from 2015 to 2017 | | past | 2015-01-01 2017-01-01
for the next two weeks | | present | said 2024-06-27
| until Friday | present | - 2024-06-15
| Monday | present | - 2024-06-18
| before Friday | present | - 2024-06-14
| until next month | present | - 2024-07-01
| until June | present | - 2024-07-01
| until the end of August | present | - 2024-09-01
| through August | present | - 2024-09-01
| through 2023 | past | - 2024-01-01
| until March | past | - 2024-03-01
| for two weeks | present | - 2024-06-26T15:30
March 2019 | June | past | 2019-03-01 2019-06-01
March | June 2019 | past | 2019-03-01 2019-06-01
2019 | 2019 | past | 2019-01-01 2020-01-01
for two years | until 2020 | past | 2018-01-01 2020-01-01
for 0 days | until 2020 | past | - 2020-01-01
2020 | 2015 | past | 2020-01-01 -
recently | someday | present | - -
"""


@pytest.mark.parametrize(("since", "until", "tense", "expected"), rows(BOUNDS))
def test_bounds(since, until, tense, expected):
    assert bounds(since or None, until or None, SAID, tense) == tuple(map(moment, expected.split()))


def test_the_date_of_the_session_anchors_a_phrase():
    period = resolve("yesterday", datetime(2022, 3, 10, tzinfo=UTC))
    assert (period.start, period.precision) == (datetime(2022, 3, 9, tzinfo=UTC), "day")


def test_the_speakers_zone_decides_and_english_needs_no_dateparser():
    script = (
        "import sys, datetime; from graphmem.temporal.phrases import find, resolve\n"
        "said = datetime.datetime.fromisoformat('2025-01-02T00:30+09:00')\n"
        "find('It was ayer, or in May'); resolve('recently', said)\n"
        "print(resolve('Yesterday', said).start.isoformat(), 'dateparser' in sys.modules)"
    )
    env = {**os.environ, "TZ": "America/Los_Angeles"}
    output = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert output.split() == ["2025-01-01T00:00:00+09:00", "False"]


def test_days_follow_the_clock_and_hours_elapse_when_the_clocks_change():
    said = datetime(2024, 3, 10, 3, 30, tzinfo=ZoneInfo("America/New_York"))
    today = resolve("today", said)
    assert today.end.timestamp() - today.start.timestamp() == 23 * 3600
    assert resolve("an hour ago", said).start.isoformat() == "2024-03-10T01:00:00-05:00"


def test_the_ends_of_the_calendar_give_no_date():
    assert resolve("yesterday", datetime(1, 1, 1, tzinfo=UTC)) is None
    assert resolve("next year", datetime(9999, 6, 1, tzinfo=UTC)) is None
    assert bounds("tomorrow", "in a week", datetime(9999, 12, 31, tzinfo=UTC)) == (None, None)


SENTENCES = """
What did I do [last Tuesday]?
We met [two weeks ago] and leave [on Christmas Eve].
How many books did I finish [in the past month]?
I've lived here [since 2019], and worked at Birch [for three years now].
She was there [from 2015 to 2017]. [In March], 5 people left.
i moved [in may] and it's due [on the 3rd].
It shipped [on 2023-04-05] and broke [yesterday at 3pm].
The launch is [May 4-6, 2021], not [mid-June].
We go camping [in the summer] and ski [next winter].
I started [on Sept. 3rd] and stay [until Friday].
I saw her [last Sat]. I liked it.
I bought it [on 4/22] and sold it [in Q3].
Sales fell [in the 90s].
I quit [two or three years ago] and moved [more than a year ago].
[Two years ago in March] I left, and came back like [two weeks ago].
Call me [tomorrow at 3], or [tomorrow] at 5 Main Street.
On the following Monday we left, and that Friday we came back.
It opens a week on Friday, or tomorrow week, and ends [by the end of Q3].
I moved [in 2019 or 2020], and ran [last week on Friday].
I bought 3 [last month], and get a Pixel 8 [next month].
I swim on Mondays and every other Friday.
You may be right, and this may help.
I sat in the sun, then we march on.
Wait a second, hold on for a minute.
I had lunch with April and gave it to June.
It costs $2019, or 1999 dollars, or from 1900 to 2000 euros.
I have an RTX 2080, a Boeing 737-800 and an iPhone 15.
Upgrade to version 3.11.2 or v2023.1 on port 2020.
Write it in 2000 words, on the 3rd floor, the first time.
Add 1/2 cup; they are open 24/7 and won 13-2.
I run every Monday, and the last day of school was fun.
She is in her twenties and has a spring mattress.
The Christmas tree is for a three-year-old.
See logs/2023-04-05/app.log and John 3:16.
I work 5 days a week and had a good day.
"""


@pytest.mark.parametrize("marked", SENTENCES.strip().splitlines())
def test_finds_exactly_the_bracketed_phrases(marked):
    text = marked.replace("[", "").replace("]", "")
    for start, end in reversed(find(text)):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    assert text == marked


def test_a_long_run_of_dates_loses_none():
    assert len(find("last week, " * 1500)) == 1500


WORDS = sorted(word for word in ENGLISH.slots if not word.isupper())
FIGURES = ["0", "1", "3", "12", "29", "31", "1.5", "2019", "9999", "3rd", "0th", "90s", "10:30"]
COMMON = ["ago", "to", "of", "the", "last", "next", "May", "Friday", "week", "days", "until", "-"]
PHRASES = st.text(max_size=20) | st.lists(
    st.sampled_from(WORDS) | st.sampled_from(FIGURES) | st.sampled_from(COMMON), max_size=5
).map(" ".join)
KNOWN = st.sampled_from([row[0] for row in rows(PERIODS)])
MOMENTS = st.datetimes(
    timezones=st.sampled_from([UTC, ZONE, ZoneInfo("America/Sao_Paulo"), ZoneInfo("Pacific/Apia")])
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(PHRASES | KNOWN, PHRASES | KNOWN, MOMENTS, st.sampled_from(["past", "present", "future"]))
def test_any_words_at_any_moment_give_an_ordered_answer_or_none(first, second, said, tense):
    if period := resolve(first, said, tense):
        assert period.start.astimezone(UTC) < period.end.astimezone(UTC)
        assert period.start.tzinfo is said.tzinfo
    start, end = bounds(first, second, said, tense)
    assert not (start and end) or start.astimezone(UTC) < end.astimezone(UTC)
    text = f"{first} {second}"
    edges = [0, *(edge for span in find(text) for edge in span), len(text)]
    assert edges == sorted(edges)


def test_every_rule_takes_the_values_that_its_pattern_gives():
    branches = [ENGLISH._root]
    for branch in branches:
        branches += branch.slots.values()
        for rule in branch.rules:
            inspect.signature(rule.action).bind(None, *rule.arguments)
    assert len(branches) > 1000


def test_the_benchmark_tells_right_from_wrong(tmp_path, capsys):
    def case(phrase, day):
        value = {"PastResolution": {"date": day}, "FutureResolution": {"date": day}}
        context = {"ReferenceDateTime": "2024-06-12T00:00:00"}
        return {"Context": context, "Results": [{"Text": phrase, "Value": value}]}

    phrases = ["yesterday", "this week", "recently", "tomorrow"]
    cases = [case(phrase, "2024-06-11") for phrase in phrases]
    (tmp_path / "DateParser.json").write_text(json.dumps(cases))
    assert time_phrases.main([str(tmp_path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"right 2 50.0%", "no answer 1 25.0%", "wrong 1 25.0%"} <= set(lines)
