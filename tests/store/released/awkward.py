"""Rows whose predictions change if a rule for text does. A new rule needs a row here before it is released."""

ELEMENTS = (
    "a abbr address article aside audio b big blockquote body br button caption center cite code col colgroup dd del "
    "details div dl dt em embed fieldset figcaption figure font footer form h1 h6 h7 head header hr html i iframe img "
    "input ins kbd label li link main mark meta nav noscript ol option p pre s script section select small span strike "
    "strong style sub summary sup svg table tbody td textarea tfoot th thead title tr tt u ul video review wbr"
)
BBCODE = "b i u s url img quote code color size font list center spoiler note"
ENDINGS = "com org net edu gov info io co ly gl be me eu uk de fr nl es it ru jp cn br js ca"

MARKUP = [
    *(f"red <{name}> fox <{name.upper()}> old <{name.title()}> dog" for name in ELEMENTS.split()),
    *(f"un<{name}>done</{name}>ness" for name in ("b", "i", "u", "em", "strong", "mark", "wbr", "span", "B")),
    *(f"[{name}]red[/{name}] fox" for name in BBCODE.split()),
    "[B]red[/B] [url=old dog]fox[/URL] [b=[x]] [i]",
    "[b]red fox",
    "red <!-- old\ndog --> fox <!-- cat --> hen",
    "red <SCRIPT type=js>old\ndog</script > fox <script>cat</script> hen <scripts>owl</script>",
    "red <STYLE media=all>old\ndog</style > fox <style>cat</style> hen <styles>owl</style>",
    "red<![CDATA[old\ndog]]>fox <![CDATA[cat]]> hen",
    "<!DOCTYPE html><?xml version='1'?>red <![if old]> fox <![endif]> hen",
    "<review>red</review > List<String> fox <my.own:tag-1> hen </my.own:tag-1> <1st>",
    "red <owl/> fox <owl /> hen <1st/>",
    """red <owl size="old dog"> fox <owl size='cat' wide> hen <owl size=cat> <owl wide @a.b:c-d = "x" y=z />""",
    "red <p class=old> fox <p class = old wide/> hen <p wide> <p a=b=c> <p a=\"b> <td a='b c' d>",
    "red<!-- -->fox<script></script>hen<style></style>owl<!doctype>cat[b]old[/b]dog<p>red<owl>fox</owl>hen",
    "red <p a=b wide old dog > fox <p a='b' wide='c' /> hen",
    "age<limit AND country='France' AND score>3",
    "a <b and c> d, 1 < 2 > 0",
    "2024-01-05 <Error code='7' disk is full> retry",
    "red&nbsp;fox caf&eacute; &#99;at &#x68;en &#X6F;wl &amp;amp;eacute;t&eacute; &notes; &frac12; R&D &lt",
    "&#0000099;at &#00000099;at &#x000068;en &#x0000068;en &CounterClockwiseContourIntegral; &e;",
    "&lt;p&gt;red&lt;/p&gt; &lt;!-- old --&gt; fox\x1fhen &lt;review&gt;",
]
URLS = [
    *(f"see shop.{ending}/old/dog now" for ending in ENDINGS.split()),
    *(f"see https://shop.example/old{end} now" for end in ".,;:!?)]'’”-"),
    *(f"see https://shop.example/old{end}fox" for end in '<>"\t\u1680猫ねネแ。'),
    "see https://shop.example now, or HTTP://WWW.Shop.example/ then, or ftp://shop.example:8080 too",
    "see https://shop.example:8080/old https://shop.example?old=dog https://shop.example#old",
    "see s3://my_bücket-1/old abcdefghij://shop/old abcdefghijk://shop/old a://shop/old file:///old/dog",
    "see postgres://ann:hunter2@db.example:5432/old now",
    *(f"see https://ann:red{sign}fox@shop.example/old now" for sign in "@/?#< :%"),
    "see www.shop.example/old WWW.my-shop.example:80/old www.shop.example?old=dog www.shop.example?old now",
    "see www.shop.example now",
    "see awww.shop.example/old www.com/old x_a.b.shop.com/old",
    "see a.my-shop1.com:80/old now",
    "see shop.com?old=dog now",
    "see shop.com?old shop.com/ shop.com my_shop.com/old ann@shop.com",
]
NUMBERS = [
    "in 2024",
    "zip 90210",
    "card 4111111111111111",
    "card 4111 1111 1111 1111",
    *(f"call 555{gap}123{gap}4567" for gap in (" ", "  ", "   ", "\t", "\u1680", "-", " - ", "–", ".", "/", "_", ",")),
    "card 411 11 111 222 333 444 55",
    "call (555) 123-4567 or +44 20 7946 0958",
    "id 123-45-6789, 12-34-5678, 123-4-5678, 123-45-67 and 123-45-678-90",
    "call 01 23 45 67 89, 11 23 45 67 89, 01 23 45 67, 01 23 45 67 890 or x01.23.45.67.89",
    "٠١٢٣٤٥ １２３４５ ١٢٣-٤٥-٦٧٨",
    "ORA-00942 KB5034441 CVE-2021-44228 0x80070005 E1234 order12345x",
    "DE89 3704 0044 0532 0130 00, 3.14159, 1,234,567, 2024-01-05 and 192.168.10.200",
]
SPELLINGS = [
    "STRASSE Straße İstanbul ISPARTA ılık ΟΔΟΣ οδός ᾳ ﬁne cafe\u0301 soft\u00adhyphen",
    "猫が好き แมว 한국어 🙂👍🏽 don't e-mail snake_case",
    "red fox\n\n> old dog wrote:\n> cat\n-- \nSent from my phone",
    "",
]
TEXTS = MARKUP + URLS + NUMBERS + SPELLINGS
FOOTER = "\n\nThis message is meant only for the person to whom it was sent. If that is not you, delete it and tell us."

# Each is a text and its entities. Some differ only in a digit, and some run over a line break.
ENTITIES = [
    ("Order the A320 from Ann Lee today.", {"A320": "PLANE", "Ann Lee": "PERSON"}),
    ("Order the A321 from Bo Chan today.", {"A321": "PART", "Bo Chan": "PERSON"}),
    ("Send 2 to 12 Mill Road\nLeeds LS1 4AB by noon.", {"12 Mill Road\nLeeds LS1 4AB": "ADDRESS"}),
    ("Ann\r\nLee lives at 7 High Street\n\nYork. She flew the B747.", {"7 High Street": "ADDRESS", "B747": "PLANE"}),
    ("Mr. Chan paid $1,250.00 on 2024-01-05 (see https://shop.example/a1).", {"Chan": "PERSON"}),
    ("Nothing came in 1999, and it didn't matter.", {}),
]
