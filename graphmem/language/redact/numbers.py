"""Card and identity numbers. What is said just before a number decides the doubtful ones."""

import re
from collections.abc import Iterator

from graphmem.language.redact.values import Secret

_GAP = r"[ \u00a0.\u2010-\u2013-]"
_NUMBER = re.compile(
    r"\d(?<![A-Za-z\d_+#]\d)(?<!\d[./-]\d)(?:"
    rf"(?P<card>\d{{12,18}}|\d{{3}}(?P<gap>{_GAP}|  | - )"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{3,4}|\d{6}(?P=gap)\d{4,5}))"
    rf"|\d\d(?P<dash>{_GAP}?)\d\d(?P=dash)\d{{4}}|\d\d{_GAP}\d{{3}}{_GAP}\d{{3}}"
    r")(?![A-Za-z\d_]|[.-]\d)"
)
_ISSUED = re.compile(r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")
"""Visa; Mastercard, Mir, JCB, Discover, UnionPay and RuPay; American Express; Diners."""
_SSN = re.compile(r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}")
_IN_A_LONGER_NUMBER = re.compile(r"(?<!\d)\d{4} $")

_LABEL = re.compile(
    r"(?P<other>\b(?:library|loyalty|gift|membership|sim|id|insurance|transit) ?card"
    r"|\b(?:order|tracking|parcel|shipment|invoice|receipt|ticket|booking|confirmation|reference"
    r"|ref|serial|part|model|case|policy|transaction|customer|user|tenant|namespace|label|account"
    r"|member|imei|iccid|isbn|ean|upc|sku|barcode|phone|tel|fax|mobile|timestamp|time|cursor"
    r"|offset|seed|nonce|hash|fedex|usps|dhl|ups|id|pedido|commande|suivi"
    r"|(?:sendungs|bestell|auftrags|rechnungs|kunden)nummer)s?"
    r"(?=(?:\W{1,3}(?:numbers?|no|nr|id|code|is|was|are|\d+)){0,4}[\W\d]{0,6}$))"
    r"|(?P<card>\b(?:card|cc|credit|debit|visa|mastercard|amex|carte|tarjeta|cartão|carta)\b"
    r"|karte|kaart|карт|卡|カード|카드)"
    r"|(?P<identity>\b(?:ssn|itin|social (?:security|insurance|is)|sozialversicherung)|\bss ?#)"
)
_NAMED_A_CARD = re.compile(
    r"(?:card|cc)\W?(?:number|num|no)\b\D{0,8}$|(?:credit|debit) card\D{0,8}$"
)
_LOOK_BACK = 48


def find(text: str) -> Iterator[Secret]:
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - _LOOK_BACK) : match.start()]
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", before).lower()
        label = [None, *(found.lastgroup for found in _LABEL.finditer(words))][-1]
        if label == "other":
            continue
        if not match["card"]:
            if label == "identity" or _SSN.fullmatch(match[0]):
                yield Secret(*match.span(), "identity number")
            continue
        digits = re.sub(r"\D", "", match[0])
        if label == "card":
            is_card = bool(_NAMED_A_CARD.search(words)) or (
                digits[0] > "1" and _passes_luhn(digits)
            )
        else:
            after = text[match.end() : match.end() + 6]
            longer = match["gap"] and (
                _IN_A_LONGER_NUMBER.search(before) or re.match(r" \d{4}", after)
            )
            is_card = not longer and bool(_ISSUED.fullmatch(digits)) and _passes_luhn(digits)
        if is_card:
            yield Secret(*match.span(), "card number")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return sum(digits[::2] + [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]) % 10 == 0
