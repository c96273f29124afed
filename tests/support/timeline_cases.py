"""The time rules as worked cases (model-labelled)."""

from typing import NamedTuple


class Said(NamedTuple):
    value: str
    said: str
    start: str | None = None
    end: str | None = None
    ongoing: bool = False
    ends: bool = False
    corrects: int | None = None


class Case(NamedTuple):
    claims: list[Said]
    true_on: dict[str, list[str]]
    many: bool = False


CASES = {
    "a change closes the old value": Case(
        [Said("NYC", "2024-01-10"), Said("Boston", "2024-03-10")],
        {"2024-01-05": [], "2024-02-01": ["NYC"], "2024-04-01": ["Boston"]},
    ),
    "a value can come back": Case(
        [Said("NYC", "2024-01-10"), Said("Boston", "2024-03-10"), Said("NYC", "2024-06-10")],
        {"2024-02-01": ["NYC"], "2024-04-01": ["Boston"], "2024-07-01": ["NYC"]},
    ),
    "told late": Case(
        [Said("NYC", "2024-01-10"), Said("Boston", "2024-06-10", start="2024-03-01", ongoing=True)],
        {"2024-02-01": ["NYC"], "2024-04-01": ["Boston"], "2025-01-01": ["Boston"]},
    ),
    "told late, over a stale mention": Case(
        [
            Said("NYC", "2024-01-10"),
            Said("NYC", "2024-04-10"),
            Said("Boston", "2024-06-10", start="2024-03-01", ongoing=True),
        ],
        {"2024-02-01": ["NYC"], "2024-05-01": ["Boston"], "2025-01-01": ["Boston"]},
    ),
    "the past does not displace the present": Case(
        [
            Said("Boston", "2024-01-10"),
            Said("Paris", "2024-06-10", start="2015-01-01", end="2017-01-01"),
        ],
        {"2016-01-05": ["Paris"], "2018-01-05": [], "2025-01-01": ["Boston"]},
    ),
    "a backfill by start dates alone": Case(
        [
            Said("Ito", "2025-01-03", start="2010-05-01"),
            Said("Okoye", "2025-01-02", start="2014-05-01"),
            Said("Brandt", "2025-01-01", start="2020-05-01"),
        ],
        {"2012-01-01": ["Ito"], "2016-01-01": ["Okoye"], "2025-06-01": ["Brandt"]},
    ),
    "a scheduled change takes effect on its day": Case(
        [
            Said("$10", "2024-01-10"),
            Said("$12", "2024-02-01", start="2024-03-01"),
            Said("$10", "2024-02-15"),
        ],
        {"2024-02-20": ["$10"], "2024-03-02": ["$12"]},
    ),
    "a rule expires": Case(
        [Said("frozen", "2024-12-01", start="2024-12-15", end="2025-01-06")],
        {"2024-12-10": [], "2025-01-05": ["frozen"], "2025-01-06": []},
    ),
    "a correction takes the wrong claim's place": Case(
        [Said("Austin", "2024-03-01"), Said("Boston", "2024-03-20", corrects=0)],
        {"2024-03-10": ["Boston"], "2024-04-01": ["Boston"]},
    ),
    "a date corrected to later": Case(
        [
            Said("engaged", "2023-05-16"),
            Said("married", "2023-11-01", start="2023-06-20", ongoing=True),
            Said("married", "2024-08-01", start="2023-10-10", ongoing=True, corrects=1),
        ],
        {"2023-08-01": ["engaged"], "2023-12-01": ["married"]},
    ),
    "an ending with no successor": Case(
        [Said("Acme", "2024-01-10"), Said("Acme", "2024-06-10", start="2024-05-01", ends=True)],
        {"2024-04-01": ["Acme"], "2024-05-15": [], "2025-01-01": []},
    ),
    "ending an old value leaves the new one": Case(
        [
            Said("Acme", "2024-01-10"),
            Said("Birch", "2024-03-10"),
            Said("Acme", "2024-04-10", ends=True),
        ],
        {"2024-02-01": ["Acme"], "2024-05-01": ["Birch"]},
    ),
    "a replaced value is not revived": Case(
        [
            Said("Acme", "2020-01-10"),
            Said("Birch", "2024-06-10", start="2021-01-01", end="2023-01-01"),
        ],
        {"2020-06-01": ["Acme"], "2022-01-01": ["Birch"], "2025-01-01": []},
    ),
    "an interruption inside a vouched span": Case(
        [
            Said("Boston", "2024-01-10", start="2010-01-01", ongoing=True),
            Said("Paris", "2024-06-10", start="2015-01-01", end="2017-01-01"),
        ],
        {
            "2012-01-01": ["Boston"],
            "2016-01-01": ["Paris"],
            "2018-01-01": ["Boston"],
            "2025-01-01": ["Boston"],
        },
    ),
    "a fixed term cut short": Case(
        [
            Said("Acme", "2024-01-10", start="2024-01-01", end="2025-01-01"),
            Said("Birch", "2024-06-10"),
        ],
        {"2024-03-01": ["Acme"], "2024-09-01": ["Birch"], "2025-06-01": ["Birch"]},
    ),
    "many values stand side by side": Case(
        [
            Said("olives", "2024-01-10"),
            Said("sushi", "2024-02-10"),
            Said("olives", "2024-06-10", ends=True),
        ],
        {"2024-03-01": ["olives", "sushi"], "2024-07-01": ["sushi"]},
        many=True,
    ),
    "a correction beats a repeat of the mistake": Case(
        [
            Said("Austin", "2024-03-01"),
            Said("Austin", "2024-03-05"),
            Said("Boston", "2024-03-20", corrects=0),
        ],
        {"2024-03-10": ["Boston"], "2024-04-01": ["Boston"]},
    ),
}
