"""Removes credentials from text before it is stored or sent to a model.

Every pattern starts at a literal and never backtracks far, so time is linear in the text.
"""

import re

MARKER = "[REDACTED]"

_KEY_LABEL = r"[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN{_KEY_LABEL}"
    rf"(?:(?:[^-]++|-(?!----))*+-----END{_KEY_LABEL}"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++)"  # pasted without its last line
)

_ISSUED = {
    "sk-": r"(?=[\w-]{0,80}?[A-Z0-9])[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek
    "k_live_": r"\w{16,}",  # Stripe
    "k_test_": r"\w{16,}",
    "gmt_": r"[0-9a-f]{12}_[0-9a-f]{48}",  # graphmem's own
    "whsec_": r"\w{24,}",
    **{f"gh{kind}_": r"[A-Za-z0-9]{20,}" for kind in "pousr"},
    "github_pat_": r"\w{22,}",
    "glpat-": r"[\w-]{20,}",
    "xox": r"[a-z]-[A-Za-z0-9-]{10,}",  # Slack
    "xapp-": r"\d-[A-Za-z0-9-]{10,}",
    "AKIA": r"[A-Z0-9]{16}\b",  # AWS
    "ASIA": r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{30,}",  # Google
    "GOCSPX-": r"[\w-]{20,}",
    "ya29.": r"[\w.-]{20,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "pplx-": r"[A-Za-z0-9]{30,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"AgE[\w-]{30,}",
    "dop_v1_": r"[a-f0-9]{40,}",
    "shpat_": r"[a-fA-F0-9]{30,}",
    "hvs.": r"[\w-]{24,}",  # Vault
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",  # SendGrid
    "AGE-SECRET-KEY-": r"[A-Z0-9]{40,}",
    "eyJ": r"[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*",  # a JSON Web Token
}
_TOKEN = re.compile(
    r"(?<![\w-])[sr]?(?:" + "|".join(re.escape(k) + v for k, v in _ISSUED.items()) + ")", re.ASCII
)

_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}+:)[^\s/?#]{1,500}(?=@[\w\[])")
_URL_TOKEN = re.compile(r"(://)(?=[\w-]{0,200}\d)[\w-]{24,200}+(?=@\w)")
_WEBHOOK = re.compile(
    r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}"
)
_HEADER = re.compile(
    r"(\bbearer |\bauthorization[\"']?: ?[\"']?(?:basic|token) )([\w.~+/=-]{12,})", re.IGNORECASE
)

_LABELS = ("key", "token", "secret", "passw", "passphrase", "pwd")
_LABELLED = re.compile(
    r"((?:(?P<password>passw(?:or)?d|passphrase|pwd)|secret|token"
    r"|(?:api|access|secret|private|account|auth|license|signing|encryption)[ _-]?key)"
    r"(?:[\"'`*]{0,3} {0,3}(?:=>|:=|[:=])"
    r"|(?: (?:for|to|of|on)(?: [\w.-]{1,30}){1,3}?)? (?:is|was)(?: now)?:?(?= ))"
    r"[ *]{0,4}[\"'`]?)(?P<value>[^\s\"'`]{6,2000}+)",
    re.IGNORECASE,
)
_PIN = re.compile(r"(\b(?:PIN|[Mm]y pin)(?: number)?(?: is(?: now)?|:) )\d{4,8}\b")
_NOT_A_SECRET = re.compile(
    r"[$<{\[%(/~]|\w+://|[\w.]+[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|(?i:your|my_|xxx)|\d+-[a-z-]+$"
)
"""A placeholder, a path, an expression in code, or a description such as "12-character"."""


def redact(text: str) -> str:
    """Replace API keys, tokens, private keys, passwords and PINs with a marker."""
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MARKER, text)
    if any(prefix in text for prefix in _ISSUED):
        text = _TOKEN.sub(MARKER, text)
    if "://" in text:
        for pattern in (_URL_PASSWORD, _URL_TOKEN, _WEBHOOK):
            text = pattern.sub(rf"\1{MARKER}", text)
    lower = text.lower()
    if "bearer " in lower or "authorization" in lower:
        text = _HEADER.sub(lambda m: m[0] if _is_wordlike(m[2]) else m[1] + MARKER, text)
    if any(label in lower for label in _LABELS):
        text = _LABELLED.sub(_labelled, text)
    return _PIN.sub(rf"\1{MARKER}", text) if "pin" in lower else text


def _is_wordlike(value: str) -> bool:
    """Words and names in code have no digit, and few changes of case."""
    return not re.search(r"\d", value) and len(re.findall(r"[a-z][A-Z]", value)) < 5


def _labelled(match: re.Match[str]) -> str:
    """Redact what follows "password is" or "api_key=", if it looks like a secret."""
    whole = match["value"]
    value = whole.rstrip(".,;:)}*")
    if not match["password"]:
        value = value.partition("&")[0]
    if MARKER in whole or _NOT_A_SECRET.match(value):
        return match[0]
    if match["password"]:
        quoted_or_set = match[1][-1] in "\"'`=" and "passw" not in value.lower()
        secret = quoted_or_set or not _is_wordlike(value) or bool(re.search(r"[!@#$%^&*]\w", value))
    else:
        secret = len(value) >= 16 and not _is_wordlike(value)
    return match[1] + MARKER + whole[len(value) :] if secret and value else match[0]
