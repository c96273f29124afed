"""One thing under two spellings is one, and two people under one name are two."""

import pytest

from graphmem import InputError, Mention
from tests.support.scripted_model import Proposer, claim, values


def homes(memory, name=None):
    return values(memory.facts(name, "residence"))


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("first", "second"), [("sister", "colleague"), ("friend", "wife"), ("cousin", "dentist")]
)
def test_two_people_with_one_first_name_stay_two(memory, first, second, together):
    said = [f"My {first} Anna lives in Riga.", f"My {second} Anna lives in Cork."]
    for text in [" ".join(said)] if together else said:
        memory.add(text)
    assert homes(memory, "Anna") == ["Riga", "Cork"]
    memory.add(f"My {second} Anna moved to Graz. My {first} Anna moved to Bern.")
    assert sorted(homes(memory)) == ["Bern", "Graz"]
    memory.add("Anna moved to Oslo.")
    assert sorted(homes(memory, "Anna")) == ["Bern", "Graz", "Oslo"]
    assert memory.verify() == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My mum Anna", "My mother Anna"),
        ("My girlfriend Anna", "My wife Anna"),
        ("My friend Anna Berg", "My colleague Anna Berg"),
        ("My sister Anna", "Anna"),
    ],
)
def test_one_person_stays_one(memory, first, second):
    memory.add(f"{first} lives in Riga.", at="2024-01-10")
    memory.add(f"{second} lives in Cork.", at="2024-06-10")
    assert homes(memory) == ["Cork"]


@pytest.mark.parametrize(
    ("name", "aliases", "expected"),
    [
        ("Anna", ["user's colleague"], ["Riga", "Cork"]),
        ("Anna (user's colleague)", ["Anna"], ["Riga", "Cork"]),
        ("Anna Cole", ["Anna", "user's colleague"], ["Riga", "Cork"]),
        ("Anna", ["user's colleague", "user's sister"], ["Cork"]),
        ("Anna Cole", ["Anna"], ["Cork"]),
    ],
)
def test_a_models_namesake_retires_nothing(open_memory, name, aliases, expected):
    memory = open_memory(llm=(model := Proposer()))
    sister = Mention(name="Anna", type="person", aliases=["user's sister"])
    riga = claim("Anna lives in Riga.", "Anna|residence|Riga")
    model.tell(memory, "My sister Anna lives in Riga.", riga, entities=[sister], at="2024-01-10")
    other = Mention(name=name, type="person", aliases=aliases)
    cork = claim("Anna lives in Cork.", f"{name}|residence|Cork")
    model.tell(memory, "My colleague Anna Cole lives in Cork.", cork, entities=[other])
    assert homes(memory) == expected


@pytest.mark.parametrize("visibility", ["team", "private"])
@pytest.mark.parametrize(("a", "b", "plain"), [("Hùng", "Hưng", "Hung"), ("Thúy", "Thùy", "Thuy")])
def test_names_with_different_accents_are_two(open_memory, a, b, plain, visibility):
    memory = open_memory(actor="ana")
    for name, city in (a, "Riga"), (b, "Cork"), (a, "Bern"):
        memory.add(f"My friend {name} lives in {city}.", visibility=visibility)
    assert (homes(memory, a), homes(memory, b)) == (["Bern"], ["Cork"])
    assert homes(memory, plain) == ["Cork", "Bern"]
    assert set(values(memory.facts("user", "friend"))) == {a, b}
    assert memory.verify() == []


@pytest.mark.parametrize(("a", "b"), [("José", "Jose"), ("Zoe", "Zoë"), ("Hòa", "Hoà")])
def test_an_accent_that_is_left_out_changes_nothing(memory, a, b):
    for name, city in (a, "Riga"), (b, "Cork"):
        memory.remember(f"{name}: {city}.", subject=name, predicate="residence", value=city)
    assert homes(memory, a) == ["Cork"]


@pytest.mark.parametrize(
    ("first", "second", "erased"),
    [("friend Hùng", "friend Hưng", "Hùng"), ("sister Anna", "colleague Anna", "user's sister")],
)
def test_a_namesake_outlives_the_erasure_of_the_first(memory, first, second, erased):
    memory.add(f"My {first} lives in Riga.")
    memory.add(f"My {second} lives in Cork.")
    memory.erase(entity=erased)
    memory.add(f"My {second} moved to Graz.")
    assert homes(memory) == homes(memory, second.split()[1]) == ["Graz"]


def test_two_spellings_can_be_merged(memory):
    for name, city in ("René", "Riga"), ("Renè", "Cork"):
        memory.remember(f"{name}: {city}.", subject=name, predicate="residence", value=city)
    memory.merge("Renè", into="René")
    assert homes(memory, "Renè") == homes(memory, "René") == ["Cork"]


@pytest.mark.parametrize(
    ("known", "said", "value", "linked", "changed"),
    [
        ("Казань", "Я живу в Казани.", "Казани", False, False),
        ("Warszawy", "Wciąż mieszkam w Warszawie.", "Warszawie", False, False),
        ("京都", "今も京都に住んでいます。", "Kyoto", False, False),
        ("München", "Ich wohne noch in München.", "Munich", False, False),
        ("München", "Ich zog von München nach Köln.", "Cologne", False, True),
        ("京都", "京都を出て、今は奈良です。", "Nara", False, True),
        ("Valence", "J'habite à Valencia.", "Valencia", True, True),
        ("Columbia", "I live in Columbus.", "Columbus", False, True),
        ("Омск", "Я живу в Томске.", "Томск", False, True),
    ],
)
def test_an_inflected_or_translated_name_is_no_change(
    open_memory, known, said, value, linked, changed
):
    memory = open_memory(llm=(model := Proposer()))
    home = memory.remember(f"{known}. {said}", subject="user", predicate="residence", value=known)
    new = claim(said, f"user|residence|{value}", quote=said, updates=home.id if linked else None)
    receipt = model.tell(memory, said, new)
    assert (bool(receipt.replaced), bool(receipt.rejected)) == (changed, not changed)
    assert homes(memory) == [value if changed else known]


def test_remember_sets_and_changes_an_entitys_type(memory):
    def types(view):
        return {entity.name: entity.type for entity in view.entities()}

    first = memory.remember(
        "Acme makes Zip.",
        subject="Acme",
        predicate="makes",
        value="Zip",
        subject_type="Organisation",
        value_type="project",
    )
    memory.remember("Zip is on sale.", subject="Zip", subject_type="product")
    assert types(memory) == {"Acme": "organisation", "Zip": "product"}
    assert types(memory.as_of(known_at=first.recorded_at))["Zip"] == "project"
    with pytest.raises(InputError, match="value_type needs a value"):
        memory.remember("Zip is sold out.", subject="Zip", value_type="thing")
