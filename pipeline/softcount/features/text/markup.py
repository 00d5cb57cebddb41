"""HTML and BBCode taken out of text, leaving every word that a reader of the row would read.

A parser would take `a <b and c> d` and `List<String>` for tags, and would need a Python call for each row. So these
are patterns. They know HTML's own elements and attributes, and leave the rest: XML may hold its message in any name.
"""

import pyarrow as pa

from softcount.corpus.patterns import matches, replaced
from softcount.features.text.entities import ENTITY, decoded
from softcount.features.text.pieces import changed_where, replaced_where

ELEMENTS = (
    "a|abbr|acronym|address|area|article|aside|audio|b|base|bdi|bdo|big|blink|blockquote|body|br|button|canvas|caption|"
    "center|circle|cite|code|col|colgroup|datalist|dd|defs|del|details|dfn|dialog|div|dl|dt|em|embed|fieldset|"
    "figcaption|figure|font|footer|form|frame|frameset|g|h[1-6]|head|header|hgroup|hr|html|i|iframe|img|input|ins|kbd|"
    "label|legend|li|line|link|main|map|mark|marquee|menu|meta|meter|nav|nobr|noscript|object|ol|optgroup|option|output|"
    "p|param|path|picture|polygon|polyline|pre|progress|q|rect|rp|rt|ruby|s|samp|script|section|select|small|source|"
    "span|strike|strong|style|sub|summary|sup|svg|table|tbody|td|template|textarea|tfoot|th|thead|time|title|tr|track|"
    "tt|u|ul|use|var|video|wbr"
)
ADDED_ELEMENT = r"[a-z]\w*[:-][\w:-]+"  # by a word processor or a framework, as <o:p> and <app-root> are
# Attributes that only HTML is likely to have, those that any XML may have too, and those that need no value.
TELLING = "align|bgcolor|border|cellpadding|cellspacing|charset|class|color|colspan|face|href|rel|src|style|valign"
COMMON = (
    "accept|action|alt|autocomplete|background|cite|clear|cols|content|c[xy]|d|datetime|dir|fill|for|height|id|label|"
    r"item\w+|lang|language|link|loading|max|maxlength|media|method|min|name|on\w+|placeholder|points|property|r|role|"
    r"rows|rowspan|scope|size|span|srcset|start|stroke|tabindex|target|title|transform|type|value|viewbox|width|xmlns|"
    r"[xy]\d?"
)
FLAGS = (
    "allowfullscreen|alt|async|autofocus|autoplay|border|checked|compact|controls|crossorigin|defer|disabled|download|"
    "hidden|itemscope|loop|multiple|muted|noshade|novalidate|nowrap|open|playsinline|readonly|required|selected"
)
ADDED_ATTRIBUTE = r"\w*[:@-][\w.:-]+"  # such as data-id and xml:lang

VALUE = r"""\s*=\s*(?:\\?"[^"]*"|\\?'[^']*'|[^\s"'<>]+)"""
ATTRIBUTES = rf"(?:\s*(?:[\w.:@-]+{VALUE}|{FLAGS}|{ADDED_ATTRIBUTE}))*"  # Not the `and` of `a<b and c=1 and d>e`.
KNOWN_ATTRIBUTES = rf"(?:\s*(?:(?:{COMMON}|{ADDED_ATTRIBUTE})(?:{VALUE})?|{FLAGS}))*"
TELLING_ATTRIBUTES = rf"(?:\s{ATTRIBUTES})?\s(?:{TELLING}){VALUE}{ATTRIBUTES}"
END = r"\s*/?>"

HTML_SIGN = rf"<(?i:/(?:{ELEMENTS}|o:p)\s*>|(?:br|hr|p|li|html){END}|(?:{ELEMENTS})\s(?:[^<>]*\s)?(?:{TELLING})\s*=)"
CLOSING_TAG = r"</[A-Za-z][\w.:-]*\s*>"  # It only repeats the name of the tag that it closes.
TAGS = (
    CLOSING_TAG,
    rf"<(?:{ELEMENTS}|{ELEMENTS.upper()}){END}",  # List<Option> has neither case.
    rf"<(?i:(?:{ELEMENTS}|{ADDED_ELEMENT})(?:{TELLING_ATTRIBUTES}|\s{KNOWN_ATTRIBUTES}){END})",
    rf"<(?i:{ADDED_ELEMENT}{END})",
)
PAGE_RULES = (  # for a row that has HTML_SIGN
    (r"</?(?:b|i|u|em|strong|mark|wbr)>", ""),  # Emphasis may start or end inside a word.
    (rf"<(?i:br{END}|p>|/(?:p|div|li|tr|h[1-6]|blockquote)>)", "\n"),
    ("|".join(TAGS), " "),
)
UNSEEN = (
    (r"(?s)<!--(?:\[if.*?|(?:[^<]|<[^!]|<![^-])*?)-->", " "),  # One that is never closed does not end with the next.
    (r"(?is)<script(?:\s[^<>]*)?>.*?</script\s*>", " "),
    (r"(?is)<style(?:\s[^<>]*)?>.*?</style\s*>", " "),
    (r"(?i)<!\[CDATA\[|\]\]>|<!doctype[^<>]*>|<\?xml[^<>]*>|<!\[(?:end)?if[^<>]*>", " "),
)
SHOWS_ESCAPES = r"</(?i:p|div|li|td|pre|code)>"  # In a page, unlike a feed, `&lt;p&gt;` is there to be read.
BBCODE = ("b", "i", "u", "s", "url", "img", "quote", "code", "color", "size", "font", "list", "center", "spoiler")
MARKUP_SIGN = rf"<|\[/|{ENTITY}"


def without_markup(texts: pa.Array) -> pa.Array:
    return changed_where(texts, matches(texts, MARKUP_SIGN), _stripped)


def _stripped(texts: pa.Array) -> pa.Array:
    """Remove tags and decode entities. Tags are removed again afterwards, since feeds hold HTML as `&lt;p&gt;`."""
    texts = changed_where(texts, matches(texts, r"\[/[A-Za-z]+\]"), _without_bbcode)
    escaped = matches(texts, ENTITY)
    if not escaped.any():
        return _without_tags(texts)
    is_feed = escaped & ~matches(texts, SHOWS_ESCAPES)
    return changed_where(changed_where(_without_tags(texts), escaped, decoded), is_feed, _without_tags)


def _without_bbcode(texts: pa.Array) -> pa.Array:
    """A name counts only in a row that closes it, so `a[i]` and `b[size]` are safe."""
    for name in BBCODE:
        texts = replaced_where(texts, rf"(?i)\[/{name}\]", ((rf"(?i)\[/?{name}(?:=[^\[\]]*)?\]", " "),))
    return texts


def _without_tags(texts: pa.Array) -> pa.Array:
    texts = replaced_where(texts, r"<(?i:[!?]|/script|/style)", UNSEEN)
    is_page = matches(texts, HTML_SIGN)
    texts = changed_where(texts, is_page, lambda pages: replaced(pages, PAGE_RULES))
    return changed_where(texts, ~is_page, lambda others: replaced_where(others, "</", ((CLOSING_TAG, " "),)))
