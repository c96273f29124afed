"""Other languages."""


def translations(phrase: str) -> list[str]:
    return []
