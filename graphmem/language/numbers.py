"""Numbers in English words."""

_VALUES = [*range(1, 20), *range(20, 100, 10)]
_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"""

CARDINALS = dict(zip(_CARDINALS.split(), _VALUES, strict=True))
CARDINALS |= {"zero": 0, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
ORDINALS = dict(zip(_ORDINALS.split(), _VALUES, strict=False))


def joined(before: int, following: int) -> int:
    """The value of two numbers in a row: "twenty five" is their sum, "two hundred" the product."""
    return before * following if following > before else before + following
