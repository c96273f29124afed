"""Secrets that only a label gives away, as in `DB_PASS=…` or "my PIN is …".

A label is followed by a link, such as "=" or "is", and a value. The plainer the link, the less
odd the value must be: `PASSWORD=swordfish` holds a password, and "the password is required" none.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from graphmem.language.redact.values import (
    Secret,
    is_key_like,
    is_no_word,
    is_placeholder,
    secret_at,
    value_at,
)
from graphmem.model import Redacted

_PASSWORD = """password, passwd, pwd, pw, psk, passphrase, pass phrase, passcode, passwort,
kennwort, wachtwoord, mot de passe, mdp, contraseña, contrasena, senha, hasło, haslo, heslo,
lösenord, adgangskode, passord, salasana, jelszó, şifre, şifrem, пароль, mật khẩu,
kata sandi, كلمة المرور, كلمة السر, סיסמה, पासवर्ड, รหัสผ่าน,
密码, 密碼, 口令, パスワード, 비밀번호, 비번"""
_LABELS = {
    **dict.fromkeys(re.split(r",\s", _PASSWORD), "password"),
    **dict.fromkeys(["token", "secret", "credential", "credentials", "密钥", "令牌"], "token"),
    **dict.fromkeys(["pin", "geheimzahl", "暗証番号", "пин-код"], "pin"),
    **dict.fromkeys(["cvv", "cvv2", "cvc"], "cvv"),
    **dict.fromkeys(["pass", "clave", "parola"], "pass"),
    **dict.fromkeys(["key", "schlüssel", "sig", "signature"], "key"),
}
_LABEL = re.compile("|".join(sorted(_LABELS, key=len, reverse=True)))
_GLUED = re.compile(r"(?:api|access|secret|private|db|user|admin|root|auth)$")

_ABOUT = (
    r"\ \([^()\n]{1,40}\)|,[a-z ]{1,30},"
    r"|\ (?:for|to|of|on|at|in|für|pour|du|de|del|do|da|para|voor|от|для)"
    r"(?:\ [\w.@'’/-]{1,40}){1,4}?"
)
_LINKED = r"""
    (?P<set>[\\"'`*\]]{0,4}[ \t]{0,20}(?:=>|:=|:\ ?str\ ?=|[:：＝]|=(?!=))|>(?=[^<\n]{1,200}</)
        |\ \|(?=\ \S{1,100}\ \|)|(?-i:(?<=[A-Z]))["'],(?=\ ?["'][^\n]{1,200}["']\)))
    |(?P<said>(?:['’]s|\ (?:is|was|ist|lautet|war|est|es|era|é|è|to|är|er|это|là|adalah|[-–—→])
        |\ (?:(?:has|had)\ been\ |is\ |was\ )?(?:set|reset|changed|updated)\ to
        |\ (?:will|should)\ be)
        (?:\ (?:now|still|just|actually|currently|jetzt|ahora))?(?:\ ?:)?(?=\s)
        |\ ?(?:改为|改成|设为|[是为為はが는은])[:：]?)"""
_LINKS = [
    re.compile(
        rf"(?:[ _-]?(?:code|number|value|hex|base|\d))?(?P<about>{about})(?:{link})"
        r"(?:\*\*(?=\s))?[ \t]{0,20}(?P<below>\r?\n[ \t]{0,20})?",
        re.VERBOSE | re.IGNORECASE,
    )
    for about, link in [("", rf"{_LINKED}|(?=\ )|(?<![\x00-\x7f])"), (_ABOUT, _LINKED)]
]
"""What joins a label to its value: at once, or after words such as "for the staging server"."""

_NO_CREDENTIAL = re.compile(
    r"\b(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|resume"
    r"|scroll|start|idempotency|dedup|cancellation|public|publishable|site|cache|partition|primary"
    r"|foreign|sort|row|object|routing) ?$"
)
"""Tokens and keys that open nothing."""
_CREDENTIAL = re.compile(
    r"(?:api|access|secret|private|account|auth|licen[cs]e|signing|encryption|master|admin|app"
    r"|subscription|service|client|consumer|shared|recovery|jwt|bot|refresh|wi-?fi) ?$"
)
_OWNED = re.compile(r"\b(?:my|our|his|her|their|['’]s|wi-?fi|admin|root) (?:[\w-]+ ){0,2}$")
_LOCKED = re.compile(
    r"\b(?:bank|banking|card|atm|debit|credit|sim|i?phone|door|lock|unlock|safe|alarm|login|account"
    r"|security|voicemail|garage|laptop|meine?)\b"
)
_POSTAL = re.compile(r"\b(?:address|area|postal|post|zip|ship|deliver|live|road|street|india)")
_DESCRIBES = re.compile(
    r"""\w*(?:ed|ing|ble|ive|ful|less|ly|ous|ent|ant|al|ory|ary|er|est|ic)|\w*_\w*
    |lambda|str|string|text|char|varchar|bytes|int|bool|boolean|true|false|null|none|nil|any|hash
    |input|yes|weak|strong|long|short|wrong|right|correct|incorrect|valid|invalid|secure|insecure
    |safe|unsafe|empty|blank|same|simple|easy|hard|complex|unique|random|private|hidden|unknown|lost
    |forgotten|stolen|broken|written|shown|sent|gone|good|fine|okay|great|poor|awful|rubbish|garbage
    |here|there|below|above|this|that|mine|what|ready|fresh|reset|default|\w+case|plain|plaintext
    |enough|again|also|still|just|never|always|some\w+|nothing|known|stale|tricky|lengthy|change""",
    re.VERBOSE | re.IGNORECASE,
)
"""What may follow "password is" or "password:" and be no password."""
_STATES = "true", "false", "none", "null", "string", "required", "optional", "lambda"
_ADVICE = re.compile(
    r"(?i)\b(?:must|should|required?|enter|invalid|incorrect|characters?|please|stored|kept|ask|see"
    r"|changed|same as|vault|manager)\b(?: |$)"
)
_ENDS = re.compile(r"[.!]?(?:[ \t]*(?:\r?\n|\\n|#|$)|(?<=[.!]) )")

_NAMED_AFTER = re.compile(r"(?:^|\s)(\S{5,100}) (?:is|as) (?:my|the|our|your|a) (?:\w+ ){0,2}$")
_LOOK_BACK = 60


class _Labelled(NamedTuple):
    """A label, and what follows it."""

    before: str
    """The words before it, in lower case, with a name such as `nextPageToken` spelled apart."""
    label: str
    in_a_name: bool
    link: re.Match[str]
    value: str
    quoted: bool
    after: str


def find(text: str, lower: str) -> Iterator[Secret]:
    done = 0
    for label in _LABEL.finditer(lower):
        if label.start() >= done and _stands_apart(text, lower, *label.span()):
            for secret in _beside(text, label):
                done = max(done, secret.end)
                yield secret


def _stands_apart(text: str, lower: str, start: int, end: int) -> bool:
    """Whether it is a word, or the end of a name: not the "pass" of "compass" or "passed"."""
    if text[end : end + 1].islower() and text[end - 1] < "\u2e80":
        return False
    if end - start > 4 or not lower[start].isascii() or not text[start - 1 : start].isalpha():
        return True
    camel = text[start].isupper() and not text[start - 1].isupper()
    return (
        camel
        or not text[start - 1].isascii()
        or bool(_GLUED.search(lower, max(0, start - 7), start))
    )


def _beside(text: str, label: re.Match[str]) -> Iterator[Secret]:
    lead, sort = text[max(0, label.start() - _LOOK_BACK) : label.start()], _LABELS[label[0]]
    for link in filter(None, (pattern.match(text, label.end()) for pattern in _LINKS)):
        start, value, quoted = value_at(text, link.end())
        if value and not is_placeholder(value):
            spelled = re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\w)[.-]$", " ", lead).lower()
            end, written = start + len(value), text[label.start() : label.end()]
            in_a_name = bool(re.search(r"[\w.-]$", lead))
            found = _Labelled(
                spelled, written, in_a_name, link, value, quoted, text[end : end + 60]
            )
            kind, holds_one = _RULES[sort]
            if holds_one(found):
                yield secret_at(text, start, value, kind)
                return
    if sort == "password" and (named := _NAMED_AFTER.search(lead)):
        start, value, _ = value_at(text, label.start() - len(lead) + named.start(1))
        closes = re.match(
            r" ?(?:$|[.,;!\n]|for |to |and |now)", text[label.end() : label.end() + 6]
        )
        if closes and is_no_word(value) and not is_placeholder(value):
            yield secret_at(text, start, value, "password")


def _is_password(found: _Labelled) -> bool:
    link, value = found.link, found.value
    if not (link["set"] or link["said"]):  # As in `--password X`, or "with password X".
        flag = found.before.endswith("--") and value[0] != "-"
        sql = found.quoted and found.before.endswith(("with ", "encrypted "))
        odd = is_no_word(value) and not value.isdecimal() and value[0] != "-"
        odd = odd and (flag or not found.in_a_name)
        return sql or odd or (flag and not _DESCRIBES.fullmatch(value))
    if found.quoted and re.search(r"\b(?:error|message|label|hint)s? $", found.before):
        return False
    if found.quoted:
        return len(value) > 2 and not _ADVICE.search(value) and value.lower() not in _STATES
    if value.isdecimal():
        return len(value) > 3 and not re.match(r" (?:char|digit|bit|byte|day|time)", found.after)
    if is_no_word(value):
        return not link["below"] or bool(_ENDS.match(found.after) and "=" not in value[:-2])
    word = value.rstrip("!")
    if (
        link["below"]
        or len(word) < 4
        or not re.fullmatch(r"[A-Za-z]+(?:(?:-[a-z]{3,}){2,})?", word)
    ):
        return False
    if link[0] == "=":  # A setting, unless it is an argument in a call.
        return not re.match(r"[,)]", found.after) and word.lower() not in _STATES
    owned = link["set"] == ":" or (link["said"] in (" is", " is:") and _OWNED.search(found.before))
    return bool(owned and _ENDS.match(found.after)) and not _DESCRIBES.fullmatch(word)


def _is_pass(found: _Labelled) -> bool:
    """Most passes are no passwords: only `DB_PASS`, "the wifi pass" and `pass: x9!Kq` are."""
    if found.in_a_name and found.link["set"] and not found.value.isdecimal():
        return _is_password(found) and (
            found.link[0] == "=" or found.quoted or is_no_word(found.value)
        )
    owned = re.search(r"\b(?:my|wi-?fi|admin|root) $", found.before)
    alone = found.label.lower() != "pass" or not re.search(r"\b[a-z]+ $", found.before)
    linked = owned or (alone and (found.link["set"] or found.link["said"]))
    return bool(linked) and is_no_word(found.value) and not found.value.isdecimal()


def _is_token(found: _Labelled) -> bool:
    link, value = found.link, found.value
    if " " in value or re.fullmatch(r"0x[\da-fA-F]{40}", value):  # A coin's address.
        return False
    is_a_cursor = _NO_CREDENTIAL.search(found.before) or re.search("pag[ei]|cursor", link["about"])
    if is_a_cursor and found.label.lower() != "secret":
        return False
    if not (link["set"] or link["said"]):
        named = found.before.endswith("--") or _CREDENTIAL.search(found.before)
        return bool(named) and len(value) >= 16 and is_key_like(value)
    if link["below"] and not _ENDS.match(found.after):
        return False
    setting = link["set"] and (found.label.lower() == "secret" or found.label.isupper())
    if setting or _CREDENTIAL.search(found.before):
        return (
            len(value) >= 8 and (is_key_like(value) or is_no_word(value)) and not value.isdecimal()
        )
    return len(value) >= 12 and is_key_like(value)


def _is_key(found: _Labelled) -> bool:
    """Most keys are a table's or a cache's, and a signature is a secret only in an address."""
    if found.before.endswith(("?", "&")) and found.link[0] == "=":
        return len(found.value) >= 20 and is_key_like(found.value)
    if found.label.lower().startswith("sig"):
        return False
    if _CREDENTIAL.search(found.before):
        return _is_token(found)
    named = (found.in_a_name and found.label.isupper()) or _OWNED.search(found.before)
    return bool(named) and len(found.value) >= 16 and is_key_like(found.value) and _is_token(found)


def _is_pin(found: _Labelled) -> bool:
    """A PIN of six digits may be a postal code in India, and a pin may be a chip's."""
    if not re.fullmatch(r"\d{4,8}", found.value):
        return False
    around = f"{found.before}{found.link[0].lower()}"
    locks = _LOCKED.search(re.split(r"[.,]\s|\n", around)[-1][-40:])
    if len(found.value) == 6 and found.value[0] != "0":
        mine = re.search(r"\bmy (?:new )?$", found.before) and "code" not in found.link[0].lower()
        return bool(locks or mine) and not _POSTAL.search(around + found.after.lower())
    named = not found.in_a_name and (found.label != "pin" or found.link["set"])
    return bool(locks or named or re.search(r"\bmy (?:new )?$", found.before))


def _is_cvv(found: _Labelled) -> bool:
    return bool(re.fullmatch(r"\d{3,4}", found.value))


_RULES: dict[str, tuple[Redacted, Callable[[_Labelled], bool]]] = {
    "password": ("password", _is_password),
    "pass": ("password", _is_pass),
    "token": ("key", _is_token),
    "key": ("key", _is_key),
    "pin": ("PIN", _is_pin),
    "cvv": ("PIN", _is_cvv),
}
