"""FROZEN: version 1 of the rules of cleaning, which the models that softcount 0.2.0 stored were trained with.

Such a model must predict as it did, so change nothing here, not even a fault. New models follow `cleaning.py`.
"""

import pyarrow as pa

from softcount.corpus.patterns import matches
from softcount.features.text.entities import ENTITY, decoded
from softcount.features.text.folding import normalised
from softcount.features.text.pieces import changed_where, replaced_where

ELEMENTS = (
    "a|abbr|address|article|aside|audio|b|big|blockquote|body|br|button|caption|center|cite|code|col|colgroup|dd|del|"
    "details|div|dl|dt|em|embed|fieldset|figcaption|figure|font|footer|form|h[1-6]|head|header|hr|html|i|iframe|img|"
    "input|ins|kbd|label|li|link|main|mark|meta|nav|noscript|ol|option|p|pre|s|script|section|select|small|span|strike|"
    "strong|style|sub|summary|sup|svg|table|tbody|td|textarea|tfoot|th|thead|title|tr|tt|u|ul|video"
)
NAME = r"[A-Za-z][\w.:-]*"
QUOTED = r"""(?:"[^"]*"|'[^']*')"""
VALUE = rf"""\s*=\s*(?:{QUOTED}|[^\s"'<>]+)"""
ATTRIBUTE = rf"\s*[\w.:@-]+(?:{VALUE})?"
CLOSING_TAG = rf"</{NAME}\s*>"
BBCODE = "b|i|u|s|url|img|quote|code|color|size|font|list|center|spoiler"

UNSEEN = (
    (r"(?s)<!--.*?-->", " "),
    (r"(?is)<script(?:\s[^<>]*)?>.*?</script\s*>", " "),
    (r"(?is)<style(?:\s[^<>]*)?>.*?</style\s*>", " "),
    (r"(?s)<!\[CDATA\[(.*?)\]\]>", r" \1 "),
    (r"(?i)<!doctype[^<>]*>|<\?xml[^<>]*>|<!\[(?:end)?if[^<>]*>", " "),
)
EMPHASIS = r"</?(?:b|i|u|em|strong|mark|wbr)>"  # It may start or end inside a word.
TAGS = (
    CLOSING_TAG,
    rf"<{NAME}\s*/>",
    rf"<{NAME}\s(?:{ATTRIBUTE})*\s*=\s*{QUOTED}(?:{ATTRIBUTE})*\s*/?>",  # Any name will do beside a quoted value.
    rf"<(?:{ELEMENTS}|{ELEMENTS.upper()})(?:\s+{NAME}{VALUE}(?:{ATTRIBUTE})*)?\s*/?>",
)
LONE_NAME = rf"\B<{NAME}>"  # Such as <review>, but not the end of List<String>.
MARKUP_SIGN = rf"<|\[/|{ENTITY}"

SCHEME = r"(?i:\b[a-z][a-z0-9]{1,9}://(?:[^\s/?#<>]*@)?(?:www\.)?)"  # It takes any user name and password with it.
# In a script that has no spaces, the sentence goes on straight after a URL.
ENDS_URL = r"""\s\pZ<>"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\x{3000}-\x{303f}"""
REST = rf"[^{ENDS_URL}]*[^{ENDS_URL}.,;:!?)\]'’”]"  # It leaves the sentence its punctuation.
HOST = r"([\pL\pN_.-]*)(?::\d+)?"
# Without a scheme or `www.`, only a common ending tells a host from `node.js/react`.
PLAIN_HOST = r"\b((?:[A-Za-z0-9-]+\.)+(?:com|org|net|edu|gov|info|io|co|ly|gl|be|me|eu|uk|de|fr|nl|es|it|ru|jp|cn|br))"
URL_SIGN = r"://|\.[A-Za-z]+(?::\d+)?[/?]"
URLS = (
    (rf"{SCHEME}{HOST}[/?#]{REST}", r" \1 _path_ "),
    (rf"{SCHEME}{HOST}/?", r" \1 "),
    (rf"(?i:\bwww\.)([\w.-]+\.[A-Za-z]+)(?::\d+)?(?:/|\?\w+=){REST}", r"\1 _path_ "),
    (rf"{PLAIN_HOST}(?::\d+)?(?:/|\?\w+=){REST}", r"\1 _path_ "),
)

GAP = r"(?:\)?[\s\pZ]{1,2}| ?\p{Pd} ?|[./_])"  # between the groups of a card or telephone number
GROUPED = rf"\p{{Nd}}{{3,}}{GAP}\p{{Nd}}{{2,}}{GAP}\p{{Nd}}{{3,}}(?:{GAP}\p{{Nd}}{{3,}})*"
PAIRED = rf"\b0\d(?:{GAP}\d\d){{4}}\b"  # a telephone number as the French write it
NUMBERS = rf"{GROUPED}|{PAIRED}|\p{{Nd}}{{5,}}"


def cleaned(texts: pa.Array) -> pa.Array:
    texts = replaced_where(normalised(without_markup(texts)), URL_SIGN, URLS)
    return replaced_where(texts, NUMBERS, ((NUMBERS, "_number_"),))


def without_markup(texts: pa.Array) -> pa.Array:
    return changed_where(texts, matches(texts, MARKUP_SIGN), _stripped)


def _stripped(texts: pa.Array) -> pa.Array:
    """Remove tags and decode entities. Tags are removed again afterwards, since feeds hold HTML as `&lt;p&gt;`."""
    texts = replaced_where(texts, rf"\[/(?i:{BBCODE})\]", ((rf"(?i)\[/?(?:{BBCODE})(?:=[^\[\]]*)?\]", " "),))
    texts = replaced_where(texts, "<", UNSEEN)
    # A tag of an unknown name and no attributes is believed only in a row that also closes some tag.
    texts = replaced_where(texts, CLOSING_TAG, ((EMPHASIS, ""), (LONE_NAME, " ")))
    tags = ("|".join(TAGS), " ")
    texts = replaced_where(texts, "<", (tags,))
    return changed_where(
        texts, matches(texts, ENTITY), lambda rows: replaced_where(decoded(rows), "<", (*UNSEEN, tags))
    )
