"""What kind of character or word something is, and its plain form."""

import re
import unicodedata
from functools import lru_cache

# Scripts that are written, and wrapped, without spaces: Thai, Lao, Myanmar, Khmer and CJK.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u30ff\u31f0-\u9fff\uf900-\ufaff"
    "\uff00-\uff9f\U00020000-\U0003ffff]"
)
BULLET = re.compile("[•◦▪▫‣⁃∙·●○■□➢►▶✓\uf0a7\uf0b7]")
LIST_MARKER = re.compile(rf"{BULLET.pattern}|[-–—*]|\(?(?:\d{{1,2}}|[a-zA-Z]|[ivx]{{2,4}})[.)]")
# An amount, count, percentage or numeric date, with its unit or currency.
NUMBER = re.compile(r"(?:[A-Z]{3} )?[^\w\s]{0,3} ?\d[\d.,:/'’ -]*(?:[^\w\s]{1,2}| ?[A-Z]{2,3})?")
SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]]*(?:\^\w+)?$")

# Ligatures, Arabic shaped forms and Kangxi radicals stand for other letters. NFKC is kept to
# these, because elsewhere it folds characters that look different.
_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]")
_HYPHENS = str.maketrans(dict.fromkeys("\xad\u2010\u2011", "-"))
_EMOJI = "[\u2190-\u2bff\ufe0f\U0001f300-\U0001faff]"
# A joiner between emoji is kept, since it makes them one picture.
_INVISIBLE = re.compile(f"(?!(?<={_EMOJI})\u200d{_EMOJI})[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_REVERSED_PAIR = re.compile("(?<![\ud800-\udbff])([\udc00-\udfff])([\ud800-\udbff])")
_SCRIPT_MARKS = {"<super>": "^", "<sub>": "_"}
_SCRIPT_CHARACTERS = re.compile("[²³¹\u02b0-\u02b8\u1d2c-\u1d6a\u2070-\u209c]")


@lru_cache(maxsize=4096)
def plain_form(text: str) -> str:
    # Inside right-to-left text, PDFium hands the halves of a surrogate pair over reversed.
    text = _REVERSED_PAIR.sub(r"\2\1", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
    # A soft hyphen shows only as a glyph of its own.
    text = _INVISIBLE.sub("", text.replace("\xad", "") or text).translate(_HYPHENS)
    return " " if text.isspace() else unicodedata.normalize("NFC", " ".join(text.split()))


def script_form(text: str) -> tuple[str, str]:
    """The mark and the ordinary form of a Unicode superscript or subscript; no mark for the rest."""
    if len(text) == 1 and _SCRIPT_CHARACTERS.match(text):
        kind = unicodedata.decomposition(text).partition(" ")[0]
        return _SCRIPT_MARKS.get(kind, ""), unicodedata.normalize("NFKC", text)
    return "", text


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text) is not None


def ends_in_hyphen(text: str) -> bool:
    return text.endswith("-") and text[-2:-1].isalpha()


def continues_sentence(before: str, after: str) -> bool:
    """Whether the wording itself shows that one line runs on into the next."""
    if before.endswith("-") and before[-2:-1].isalnum():
        return True
    first = after.lstrip("(\"'“‘")[:1]
    is_caseless = first.isalpha() and not first.isupper()
    is_address = "@" in after.partition(" ")[0] or after.startswith(("www.", "http"))
    return is_caseless and not is_address and not SENTENCE_END.search(before)
