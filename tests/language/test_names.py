"""Finding a name in text."""

import unicodedata

import pytest

from graphmem.language.names import Name, Text

# A name; texts that have it; texts that do not.
CASES = [
    ("Ann", "Ann's cat|ask ANN.|ann_b|我和Ann吃饭|(ann)", "Joann|Anna|Ann2|Année|Ånnika"),
    ("Аня", "Это АНЯ.|у Ани|с Аней|Аню", "Таня|Ваня|баня|Анна|Аняша"),
    ("Иван Петров", "Ивану Петрову|иван  петров", "Иван Петровский|Иванов Петров"),
    ("Том", "с Томом|том", "к тому же|потом"),
    ("Άννα", "η ΑΝΝΑ|Άννα,", "Ιωάννα|Μαριάννα"),
    ("Νίκος", "ΝΙΚΟΣ ΚΑΙ|ο νίκος", "Ανδρόνικος"),
    ("דן", "עם דן|לדן|ולדן|דָּן", "ירדן|עדן|דןי"),
    ("علي", "مع علي|وعلي|لعلي|عَلِي", "عليا|إسماعلي"),
    ("राम", "राम ने|राम।", "रामा|श्रीराम|आराम|रामू|परशुराम"),
    ("মিতা", "মিতা এল", "সুমিতা|মিতালি"),
    ("李明", "我和李明吃饭|李明说|和李明2点见", "李华|明李"),
    ("ゆか", "ゆかさんと", "ゆが"),
    ("アン", "アンさんは|ｱﾝと|アン・リー", "アンナ|マリアン"),
    ("민수", "민수는|친구 민수에게|민수.", "민숙은|김민수|민수진"),
    ("김민수", "김민수팀장", "김민숙"),
    ("สม", "ฉันพบสมวันนี้", "สมิท|สมาน|เสมอ"),
    ("Hùng", "anh Hùng|HÙNG|Hung", "Hưng|Húng|Nhùng"),
    ("Jose", "José|JOSÉ", "Josep"),
    ("Strauß", "STRAUSS", "Straus"),
    ("İpek", "ipek|İPEK", "ipekçi"),
    ("Will", "Will said|WILL", "I will go"),
    ("An Nguyen", "an nguyen", "Binh Nguyen"),
    ("The Hague", "in Hague|the hague", "Haguenau"),
    ("J.R. Hart", "JR Hart|j.r. hart", "J Hart"),
    ("O'Neil", "O’Neil", "Neil"),
    ("C", "in C.", "C++|C#"),
    ("a.*", "see a.*", "see abc"),
    ("Zoë", "❤️Zoë|Zoë❤️", "Zoé"),
]


@pytest.mark.parametrize(("name", "found", "absent"), CASES)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_is_found_as_a_word_in_any_script(name, found, absent, form):
    texts = [*found.split("|"), *absent.split("|")]
    having = [text for text in texts if Name(name).is_in(Text(unicodedata.normalize(form, text)))]
    assert having == found.split("|")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Ann", "Mary Ann"),
        ("Ann", "Ann-Marie"),
        ("李明", "李明华"),
        ("สม", "สมชาย"),
        ("רון", "שרון"),
        ("Ян", "Яна"),
        ("Hùng", "Hung"),
        ("Hung", "Hưng"),
    ],
)
def test_a_name_is_not_found_within_another_that_is_known(name, other):
    own, others = Name(name), [Name(other)]
    assert own.resembles(others[0]) and own.is_in(Text(f"{other}: 1"))
    assert not own.is_in(Text(f"{other}: 1"), others)
    assert own.is_in(Text(f"{other}, {name}"), others)


def test_a_verb_before_a_name_makes_no_longer_name():
    others = [Name("Call Ann"), Name("Mary Ann")]
    assert Name("Ann").is_in(Text("Bo must call Ann."), others)
    assert not Name("Ann").is_in(Text("bo met mary ann"), others)


def test_a_description_is_no_name():
    for text in "Ann's mother", "gift for Ann", "Ann birthday", "李明的妈妈", "Ann, Bo":
        assert Name(text).describes, text
    for text in "Ann", "Ann Lee", "Ann de Vries", "mary ann", "李明华":
        assert not Name(text).describes, text
