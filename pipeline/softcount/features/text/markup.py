"""HTML, XML and BBCode taken out of text, leaving what a reader of the page would see.

A parser would take `a <b and c> d` and `List<String>` for tags, and would need a Python call for each row. So these
are patterns, which match only what is very unlikely to be anything but markup.
"""

import html
from html.entities import html5

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.patterns import matches, replaced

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
ENTITY = r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"  # It may be escaped again.
MARKUP_SIGN = rf"<|\[/|{ENTITY}"
CUT = "\x1f"  # A control character, which the tokeniser reads as a space anyway.


def without_markup(texts: pa.Array) -> pa.Array:
    marked = matches(texts, MARKUP_SIGN)
    if not marked.any():
        return texts
    return pc.replace_with_mask(texts, marked, _stripped(texts.filter(marked)))


def _stripped(texts: pa.Array) -> pa.Array:
    """Remove tags and decode entities. Tags are removed again afterwards, since feeds hold HTML as `&lt;p&gt;`."""
    texts = replaced_where(texts, rf"\[/(?i:{BBCODE})\]", ((rf"(?i)\[/?(?:{BBCODE})(?:=[^\[\]]*)?\]", " "),))
    texts = replaced_where(texts, "<", UNSEEN)
    # A tag of an unknown name and no attributes is believed only in a row that also closes some tag.
    texts = replaced_where(texts, CLOSING_TAG, ((EMPHASIS, ""), (LONE_NAME, " ")))
    tags = ("|".join(TAGS), " ")
    texts = replaced_where(texts, "<", (tags,))
    escaped = matches(texts, ENTITY)
    if not escaped.any():
        return texts
    decoded = replaced_where(_decoded(texts.filter(escaped)), "<", (*UNSEEN, tags))
    return pc.replace_with_mask(texts, escaped, decoded)


def replaced_where(texts: pa.Array, sign: str, rules: tuple[tuple[str, str], ...]) -> pa.Array:
    """Apply the rules only to rows that match the pattern `sign`, which is far quicker to test than the rules."""
    chosen = matches(texts, sign)
    if not chosen.any():
        return texts
    return pc.replace_with_mask(texts, chosen, replaced(texts.filter(chosen), rules))


def _decoded(texts: pa.Array) -> pa.Array:
    """Decode HTML entities. Rows are split around them and rejoined, so that Python sees each distinct one once."""
    rows = pc.split_pattern(replaced(texts, ((CUT, " "), (ENTITY, rf"{CUT}&\1;{CUT}"))), CUT)
    is_entity = matches(rows.values, f"^{ENTITY}$")
    entities = pc.dictionary_encode(rows.values.filter(is_entity))
    characters = pa.array(map(_character, entities.dictionary.to_pylist()), texts.type)
    pieces = pc.replace_with_mask(rows.values, is_entity, characters.take(entities.indices))
    return pc.binary_join(pa.ListArray.from_arrays(rows.offsets, pieces), pa.scalar("", texts.type))


def _character(entity: str) -> str:
    """Decode one entity. An unknown name is left alone, where `html.unescape` would find `&not` in `&notes;`."""
    return html.unescape(entity) if entity.startswith("&#") else html5.get(entity[1:], entity)
