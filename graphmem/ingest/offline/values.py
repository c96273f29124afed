"""The shapes that slots ask for. A reader says where a value of its shape ends."""

import re
from collections.abc import Callable, Collection
from functools import partial

from graphmem.ingest.offline.lexicon import listed_verb, verb, words
from graphmem.ingest.offline.phrases import LONGEST, bare, head, name, phrase_end, thing
from graphmem.ingest.offline.sentences import OMITTED
from graphmem.ingest.offline.subjects import name_end
from graphmem.ingest.offline.tokens import TIME, Tokens, has, is_number, starts, word_at

Reader = Callable[[Tokens, int, Collection[str]], int]
_AGES = re.compile(r"for .*(?:year|decade|months)|since .*(?:\d{4}|year)", re.IGNORECASE)


def read(shape: str, tokens: Tokens, start: int, stops: Collection[str] = ()) -> int:
    """Where a value of this shape ends: at `start` if there is none."""
    if start >= len(tokens):
        return start
    if "|" in shape:
        return max(read(one, tokens, start, stops) for one in shape.split("|"))
    if shape.startswith("a_"):
        end = read(shape[2:], tokens, start, stops)
        return end if has(tokens[start:end], "indefinite") else start
    if reader := _READERS.get(shape):
        return reader(tokens, start, stops)
    return _member(shape, tokens, start, stops)


def _member(shape: str, tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = thing(tokens, start, stops)
    return end if end > start and _belongs(tokens[start:end], shape) else start


def _job(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = thing(tokens, start, stops)
    if end > start and not head(tokens[start:end]).endswith(("ologist", "iatrist", "ician")):
        end = _member("job", tokens, start, stops)
    owned = word_at(tokens, start) in words("possessive")
    # "The cook" is a part in something at hand, unless it is "the cook at Luigi's".
    at_hand = word_at(tokens, start) == "the" and word_at(tokens, end) != "at"
    at_hand = at_hand and not has(tokens[start:end], "chief", "change", "senior")
    return start if owned or at_hand or has(tokens[start:end], "amateur") else end


def _post(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """What follows "work as": a job that need not be listed, but not "a team" or "needed"."""
    end = thing(tokens, start, stops)
    marked = tokens[start].word in ("a", "an", "the", "their") or tokens[start].capitalised
    fits = end > start and head(tokens[start:end]) not in words("together")
    return end if fits and (marked or has(tokens[start:end], "job")) else start


def _degree(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """ "A PhD", with its subject unless the pattern goes on to read that."""
    end = _member("degree", tokens, start, stops)
    if end > start and word_at(tokens, end) == "in" and "in" not in stops:
        return reach if (reach := thing(tokens, end + 1, stops)) > end + 1 else end
    return end


def _model(make: str, tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A car or a phone of a named make, and nothing else that its maker sells."""
    end = _member(make, tokens, start, stops)
    return start if has(tokens[start:end], "borrowed") else end


def _relative(shape: str, tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """ "A son", "a dog named Rex" or "two cats, Luna and Milo"."""
    end = _member(shape, tokens, start, stops)
    at = end + (word_at(tokens, end) in (",", ":", "-", "—", "("))
    at += word_at(tokens, at) in ("named", "called")
    while end > start and at > end and (reach := _person(tokens, at, stops)) > at:
        if word_at(tokens, reach) in words("auxiliary") or listed_verb(word_at(tokens, reach)):
            break
        end = at = reach
        while word_at(tokens, at) in (",", "and"):
            at += 1
    return end


def _person(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = name_end(tokens, start)
    if end == start and word_at(tokens, start - 1) in ("named", "called"):
        end = min(name(tokens, start, stops), start + 1)
    trait = has(tokens[start:end], "language", "trait", "quality", "company")
    if end == start + 1 and tokens[start].word not in words("first_name"):
        acronym = tokens[start].text.isupper() and len(tokens[start].text) > 2
        trait = trait or acronym or tokens[start].word in words("kin")
    return start if trait or word_at(tokens, end) == "'s" else end


def _own_name(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """What follows "Hi, I'm", unless it has the ending of a nationality."""
    people = tokens[start].word.endswith(("ian", "ean", "ish", "ese", "can", "ist"))
    return start if people or tokens[start].text.isupper() else _person(tokens, start, stops)


def _first_name(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    return _person(tokens, start, stops) if tokens[start].word in words("first_name") else start


def _organisation(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A name that is not known for a place's, a person's or a club's."""
    end = name(tokens, start, stops)
    said = " ".join(token.word for token in bare(tokens[start:end]))
    other = said in words("place", "first_name", "language") or has(tokens[start:end], "club")
    return start if other or word_at(tokens, start) in ("a", "an") else end


def _firm(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A name that can only be a company's."""
    end = name(tokens, start, stops)
    suffixed = end > start + 1 and tokens[end - 1].word in words("incorporated")
    return end if suffixed or starts(tokens, start, "company") == end - start else start


def _joinable(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """An organisation that people join or leave only to work there."""
    end = _organisation(tokens, start, stops)
    used = has(tokens[start:end], "service", "software", "school", "resort")
    return start if used or word_at(tokens, end - 1).isdecimal() else end


def _school(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """Not "school" or "night school", which would replace one that has a name."""
    end = _campus(tokens, start, stops)
    return end if has(tokens[start:end], "school") else start


def _campus(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A name that follows "study at", unless it is a library's or a cafe's."""
    end = name(tokens, start, stops)
    return start if has(tokens[start:end][-1:], "resort", "street", "trait") else end


def _tool(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """Not "an app" or "my new phone", which could be any."""
    end = thing(tokens, start, stops)
    telling = [t for t in bare(tokens[start:end]) if t.word not in words("inessential")]
    article = word_at(tokens, start) in words("determiner", "possessive")
    return start if article and len(telling) < 2 and name(tokens, start, stops) == start else end


def _interest(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """Something with no article that a person can get into, other than trouble."""
    end = thing(tokens, start, stops)
    other = has(tokens[start:end], "determiner", "possessive", "nowhere", "school", "place")
    doing = "ing" in verb(tokens[start].word)[1] and not has(tokens[start:end], "pastime")
    return start if other or doing or _narrowed(tokens, start, end) else end


def _narrowed(tokens: Tokens, start: int, end: int) -> bool:
    """True of "events" in "events that run in summer", which says little by itself."""
    return end == start + 1 and word_at(tokens, end) in ("that", "who", "where")


def _count(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """ "38 coins" or "about 900 followers on Instagram"; not "two questions" or "three hours"."""
    at = start + starts(tokens, start, "roughly")
    end = thing(tokens, at, stops)
    if end < at + 2 or not is_number(tokens[at]) or tokens[at].text[0] in "$€£":
        return start
    noun = head(tokens[at:end])
    fleeting = {noun, noun[:-1], noun[:-2]} & words("unit", "occasion", "fleeting", "kin")
    if fleeting or not noun.endswith("s") or has(tokens[at + 1 : end], "measure", "vague"):
        return start
    reach = thing(tokens, end + 1, stops) if word_at(tokens, end) in ("on", "in") else end
    return reach if reach > end + 1 else end


def _ages(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """ "For six years" or "since 2019": too long for a visit."""
    return start + (tokens[start].word == TIME and bool(_AGES.match(tokens[start].text)))


def _belongs(phrase: Tokens, shape: str) -> bool:
    """Whether the class holds the phrase's head, or else names it: "a Honda Jazz"."""
    if head(phrase) in words(shape):
        return True
    return any(
        (size := starts(phrase, at, shape))
        and all(
            token.capitalised or is_number(token) or token.word in words("classifier")
            for token in phrase[at + size :]
        )
        for at in range(len(phrase))
    )


def _place(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = name(tokens, start, stops)
    phrase = tokens[start:end]
    if " ".join(token.word for token in bare(phrase)) in words("place"):
        return end
    said = " ".join(token.word for token in phrase)
    other = has(phrase, "no_place") or has(phrase[-1:], "street", "job", "attribute")
    other = other or said in words("field", "common", "vague", "first_name", "kin")
    numbered = any(map(is_number, phrase)) or (len(phrase) > 1 and len(phrase[-1].text) == 1)
    return start if other or numbered or word_at(tokens, start) in ("a", "an") else end


def _town(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """What follows "live on" or "live near", where a landmark or a diet is as likely."""
    end = _place(tokens, start, stops)
    return end if end == start + 1 or has(tokens[start:end], "place", "region") else start


def _labelled(labels: set[str], tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """ "Project Elm" or "the billing project"."""
    end = thing(tokens, start, stops)
    phrase = bare(tokens[start:end])
    sporting = has(phrase, "pastime", "practised")
    if len(phrase) < 2 or sporting or tokens[start].word in ("a", "an", "my", "our"):
        return start
    return end if phrase[0].word in labels or phrase[-1].word in labels else start


def _activity(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A thing, or the doing of one: "jazz", "walking in the rain", "to cook"."""
    at = start + (word_at(tokens, start) == "to")
    if at == start and "ing" not in verb(word_at(tokens, at))[1]:
        return thing(tokens, start, stops)
    if at >= len(tokens) or not tokens[at].is_word or tokens[at].word in words("saying"):
        return start
    end = at + 1
    while True:
        after = end
        while word_at(tokens, after) in words("preposition") - words("conjunction") - {*stops}:
            after += 1
        reach = phrase_end(tokens, after, stops)
        if reach == after or reach - start > LONGEST or thing(tokens, after, stops) != reach:
            break
        end = reach
    cut_short = end == at + 1 and (reach > after or word_at(tokens, end) in words("wh", "pointer"))
    return start if cut_short or tokens[end - 1].word in words("light") else end


def _taste(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """Not "the food", which is the one at hand."""
    end = _activity(tokens, start, stops)
    if (
        end == start
        or tokens[end - 1].text in words("quality", "kin")
        or _narrowed(tokens, start, end)
    ):
        return start
    if word_at(tokens, end) in ("with", "without") and not tokens[end - 1].capitalised:
        reach = thing(tokens, end + 1, stops)
        end = reach if reach > end + 1 else end
    definite = end > start + 1 and tokens[start].word == "the"
    lasting = definite and (
        (tokens[end - 1].capitalised and word_at(tokens, end) != "and")
        or head(tokens[start:end]) in words("generic_the")
    )
    return start if definite and not lasting else end


def _pursuit(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """A listed pastime, or any noun in -ing."""
    end = thing(tokens, start, stops)
    phrase = tokens[start:end]
    if not phrase or has(phrase, "determiner", "possessive", "site", "occasion", "light"):
        return start
    doing = "ing" in verb(phrase[-1].word)[1] and (
        len(phrase) > 1 or not listed_verb(phrase[0].word)
    )
    art = phrase[-1].word.endswith("graphy")
    return end if doing or art or _belongs(phrase, "pastime") else start


def _amount(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    at = start + starts(tokens, start, "roughly")
    if at >= len(tokens) or not is_number(tokens[at]) or tokens[at].word == TIME:
        return start
    ranged = "to" not in stops and word_at(tokens, at + 1) == "to" and at + 2 < len(tokens)
    at += 2 * (ranged and is_number(tokens[at + 2]))
    end = max(phrase_end(tokens, at, stops), at + 1)
    rate = word_at(tokens, end) in ("a", "an", "per") and word_at(tokens, end + 1) in words("unit")
    return end + 2 * rate


def _pay(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = _amount(tokens, start, stops)
    money = has(tokens[start:end], "currency") or any(
        token.text[0] in "$€£" or token.word.endswith("k") for token in tokens[start:end]
    )
    return end if money and tokens[end - 1].word in ("year", "annum") else start


def _mass(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = _amount(tokens, start, stops)
    weighed = end > start and (is_number(tokens[end - 1]) or tokens[end - 1].word in words("mass"))
    return end if weighed else start


def _years(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    word = word_at(tokens, start)
    alone = phrase_end(tokens, start, stops) == start + 1
    counts = word_at(tokens, start + 1) in words("preposition")
    spelled = is_number(tokens[start]) and word[0].isalpha() and word != "one"
    return start + ((spelled or (word.isdecimal() and len(word) <= 2)) and alone and not counts)


def _street(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    end = phrase_end(tokens, start, stops)
    numbered = end - start > 1 and is_number(tokens[start])
    return end if numbered and tokens[start + 1].capitalised else start


def _any(tokens: Tokens, start: int, stops: Collection[str]) -> int:
    """What an attribute may be: a time, an amount or a noun phrase."""
    at = start + (word_at(tokens, start) in ("at", "on", "in"))
    if word_at(tokens, at) == TIME:
        while word_at(tokens, at + 1) == TIME:
            at += 1
        return max(at + 1, phrase_end(tokens, at + 1, stops))
    if (end := max(_amount(tokens, at, stops), name(tokens, at, stops))) > at:
        return end
    if size := starts(tokens, start, "recurrence"):
        return start + size
    word = word_at(tokens, start)
    acts = listed_verb(word) and "ing" in verb(word)[1]
    participle = "participle" in verb(word)[1] and "base" not in verb(word)[1]
    if word in words("quality") or word == OMITTED:
        return start
    if participle:
        return start + (
            phrase_end(tokens, start, stops) == start + 1
            and word_at(tokens, start + 1) not in words("preposition")
        )
    end = thing(tokens, start, stops)
    unfinished = acts and (end > start + 1 or word_at(tokens, end) in words("preposition"))
    return start if unfinished or has(tokens[start:end], "quality") else end


_READERS: dict[str, Reader] = {
    "thing": thing,
    "job": _job,
    "post": _post,
    "campus": _campus,
    "mass": _mass,
    "degree": _degree,
    "time": lambda tokens, start, _: start + (tokens[start].word == TIME),
    "model": partial(_model, "make"),
    "phone": partial(_model, "phone"),
    "kin": partial(_relative, "kin"),
    "animal": partial(_relative, "animal"),
    "person": _person,
    "first_name": _first_name,
    "own_name": _own_name,
    "organisation": _organisation,
    "firm": _firm,
    "joinable": _joinable,
    "school": _school,
    "tool": _tool,
    "interest": _interest,
    "count": _count,
    "ages": _ages,
    "known_place": partial(_member, "place"),
    "name": name,
    "place": _place,
    "town": _town,
    "project": partial(_labelled, {"project"}),
    "team": partial(_labelled, {"team", "squad", "department"}),
    "activity": _activity,
    "taste": _taste,
    "pursuit": _pursuit,
    "amount": _amount,
    "pay": _pay,
    "years": _years,
    "street": _street,
    "any": _any,
}
