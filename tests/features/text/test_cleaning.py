"""Case folding, markup, long numbers and URLs: what the tokeniser of a new model does beyond cutting."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.errors import InputError
from softcount.features.text import cleaning_0_2_0
from softcount.features.text.cleaning import CLEANING_RULES, cleaned
from softcount.features.text.folding import NORMAL, normalised
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.words.word_clusters import WordClusters
from softcount.store.records import rebuild
from softcount.trained.brown import BrownModel


def array(texts):
    return pa.array(texts, pa.large_string())


def terms(text, kind="words", lowercase=True):
    """The row is put among plain ones, and in a slice, as it would be in a shard."""
    tokeniser = Tokeniser(kind, lowercase, full_folding=True, cleaning=True, cleaning_rules=CLEANING_RULES)
    before, row, after = tokeniser.split(array(["<p>", "x", text, ""])[1:]).to_pylist()
    assert (before, after) == (["x"], [])
    return " ".join(row)


@pytest.mark.parametrize("kind", ["words", "punctuation", "whitespace", "blanks"])
@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["Straße Größe", "STRASSE GRÖSSE", "STRAẞE GRÖẞE"], "strasse grösse"),
        (["οδός κόσμος Μάιος", "ΟΔΟΣ ΚΟΣΜΟΣ ΜΑΪΟΣ", "ΟΔΌΣ ΚΌΣΜΟΣ ΜΆΙΟΣ"], "οδος κοσμος μαιος"),
        (["ᾠδή πρωτεΐνη", "ᾠδή πρωτεΐνη".upper()], "ωιδη πρωτεινη"),
        (["ışık İzmir", "IŞIK İZMİR", "IŞIK İZMİR".lower()], "işik izmir"),
        (["été schön йод", "ÉTÉ SCHÖN ЙОД"], "été schön йод"),
    ],
)
def test_capitals_match_their_lower_case(spellings, expected, kind):
    assert {terms(spelling, kind) for spelling in spellings} == {expected}


def test_case_is_kept_on_request():
    assert terms("<b>Straße</b> οδός ışık", lowercase=False) == "Straße οδός ışık"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<div class="a"><p style="x:0">A&nbsp;cat</p><br/><a href="http://e.com/1?a>b">more</a></div>', "a cat more"),
        ("one<br>two<BR>three<td nowrap width='3'>four<font size=2>five", "one two three four five"),
        ("<!DOCTYPE html><style>p {top: 0}</style><SCRIPT src=x>if (a<b)\ngo()</SCRIPT><!-- no\n-->yes", "yes"),
        ("un<b>believ</b>able", "unbelievable"),
        ("caf&eacute; &#233;t&#xE9; R&amp;D a&amp;nbsp;b &notes; AT&T", "café été r d a b notes at t"),
        ("&lt;p class=&quot;x&quot;&gt;fed&lt;/p&gt;", "fed"),
        ("<?xml version='1.0'?><review><o:p><![CDATA[good]]></o:p></review>", "review good"),
        ("[quote=ann][b]loud[/b][/quote]", "loud"),
        ("<p>Use List<String> and &lt;vector&gt;</p>", "use list string and vector"),
        ("a < b and c > d", "a b and c d"),
        ("if a<b and c>d", "if a b and c d"),
        ("List<String> Map<K, V> List<Option> #include <vector>", "list string map k v list option include vector"),
        ("Ann <ann@example.com> a[i] <3", "ann ann example com a i 3"),
        ('<app-card _ngcontent-c1 class="x" jsname="y"><img alt="z" data-id=3><input type=text required>a</div>', "a"),
        ("<!--[if mso]><w:Doc>no</w:Doc><![endif]--><p class=MsoNormal>yes<o:p></o:p></p>", "yes"),
        ("<p>Write &lt;b&gt;this&lt;/b&gt;</p>", "write b this b"),
        ("<!-- never closed <!-- hidden --> seen", "never closed seen"),
        ("[code]a[i] = b[size][/code]", "a i b size"),
    ],
)
def test_markup_goes_and_what_only_looks_like_it_stays(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize("page", ["{}", "<div><p>{}</p></div>"])
@pytest.mark.parametrize(
    "text",
    [
        "where cost<budget AND town='Oslo' AND stock>2",
        "where x<a and id=3 and y>2",
        'while (i<b && name=="x" && j>0)',
        '<record level="warn" text="fan has stopped"/>',
        '<header id="7" reason="quota reached">',
        '<log:entry note="cable unplugged">',
        "<timeout/> Vec<Option<T>> <ann@example.org> <!-- not closed",
    ],
)
def test_no_word_of_code_or_of_a_record_is_lost(text, page):
    assert terms(page.format(text)).split() == re.findall(r"\w+", text.lower())


def test_the_names_of_elements_are_words_in_a_row_that_is_no_page():
    assert terms('cp <input> <output>, <table name="orders"/>') == "cp input output table name orders"


@pytest.mark.parametrize(
    "code",
    [
        *("ORA-01555", "ora-01555", "E11000", "SQL30081N", "ERR_20417", "SQLSTATE[23505]", "SQLSTATE 42P01"),
        *("KB5021233", "CVE-2014-0160", "CVE-2017-1000367", "RUSTSEC-2023-10071", "0xC000021A", "0x0000000000000050"),
        *("1920x1080", "ORA-01555 2024-03-09 10:15", 'HTTP/1.1" 404 5120', "10:15:59.250 1045"),
        *("FY2019-2020", "500-1000", "12.50 13.75", "550 5.7.606", "pass=false"),
    ],
)
def test_a_code_survives(code):
    assert terms(f"got {code} again").split() == ["got", *re.findall(r"\w+", code.lower()), "again"]


def test_a_code_survives_a_number_in_brackets():
    assert terms("ERROR 1045 (28000): denied").startswith("error 1045 ")


@pytest.mark.parametrize("form", ["error {}", "AADSTS7{}", "FIX-20{}", "UE5{}NU"])
def test_what_may_be_a_code_or_a_persons_number_tells_rows_apart_without_its_digits(form):
    found = {terms(form.format(number)) for number in range(10_000, 10_020)}
    assert len(found) == 20
    assert not re.search(r"\d{4}", " ".join(found))


@pytest.mark.parametrize(
    "number",
    [
        *("GB33 BUKB 2020 1555 5555 55", "GB33BUKB20201555555555", "fr76 3000 6000 0112 3456 7890 189"),
        *("NL02 ABNA 0123 4567 89", "AB123456C", "AB 12 34 56 C", "12AB34567", "87654321X", "P123456789"),
        *("tel:5550104477", "card5500005555555559", "card5500-0055-5555-5559", "SSN-078-05-1120", "SSN078051120"),
        *("TEL 98765 43210", "tel-07700 900123", "+44 20 7946 0958", "+1 (555) 010-4477", "02 9876 5432"),
        *("555-0104", "9123 4567", "(495) 123-45-67", "08-123 45 67", "22 12 34 56", "612 34 56 78", "090ー1234ー5678"),
        *("12.345.678-5", "85.07.30-033.28", "756.1234.5678.97"),
        *(gap.join(["5500", "0055", "5555", "5559"]) for gap in ("\u200b", "\xad", "−", "   ", "+", ",", "</td> <td>")),
        *(
            "1 84 12 76 451 089 46",
            "123.456.789-09",
            "x१२३४५६७",
            "۰۹۱۲ ۳۴۵ ۶۷۸۹",
            "电话13800138000请",
            "0x5500005555555559",
        ),
    ],
)
def test_no_digit_of_a_persons_number_is_left(number):
    masked = terms(f"it is {number}, thanks")
    assert re.fullmatch(r"it is \D*_number_\D* thanks", masked)


@pytest.mark.parametrize("start", ["mysql://app", "jdbc:mysql://app", "mongodb+srv://", "smtp://ann@example.org"])
@pytest.mark.parametrize("sign", [*"/?#@:;<>\"'%\\", "://", "&amp;"])
def test_no_part_of_a_password_is_left(start, sign):
    for password in (f"qqa{sign}qqb", f"8080{sign}qqb", f"{sign}qqa{sign}"):
        masked = terms(f"cannot reach {start}:{password}@db.example.com:3306/shop now")
        assert re.fullmatch("cannot reach (jdbc |mongodb )?db example com _path_ now", masked), password


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:sqlserver://db:1433;user=app;password=qqa/qqb",
        "jdbc:oracle:thin:app/qqa@db:1521",
        r"postgres:\/\/app:qqa\/qqb@db",
        "postgres://app:qqa",
        "app:qqa@db.example.com",
        "app:qqa:qqb/qqc@tcp(db:3306)/shop",
        "ftp%3A%2F%2Fapp%3Aqqa%40db",
        "Server=db; Password=qqa",
        "wiki.local/login?pass=qqa",
    ],
)
def test_nor_is_one_that_is_written_another_way(url):
    assert "qq" not in terms(url)


@pytest.mark.parametrize(
    "number",
    [
        *("123456", "4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "3782 822463 10005"),
        *("4111\u00a01111\u00a01111\u00a01111", "123-45-6789", "(555) 123-4567", "06 12 34 56 78"),
        *("１２３４５６", "١٢٣٤٥٦"),
    ],
)
def test_a_long_number_is_one_term(number):
    assert terms(f"card {number} lost") == "card _number_ lost"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in 1999-2004, on 2024-01-15, 404 of 1,000", "in 1999 2004 on 2024 01 15 404 of 1 000"),
        ("ORD1234567", "ord_number_ _number_281"),
        ("https://example.com/@ann and ann@example.com", "example com _path_ and ann example com"),
        ("see https://ann:pw@www.example.com:80/orders/ab-12?key=x#top, then", "see example com _path_ then"),
        ("HTTP://example.com/ or ftp://example.com?key=x", "example com or example com _path_"),
        ("www.example.se/a/b bit.ly/xY example.com?key=x", "example se _path_ bit ly _path_ example com _path_"),
        ("http://example.cn/a好", "example cn _path_ 好"),
        ("http://example.cn:80/a好,ann@example.cn", "example cn _path_ 好 ann example cn"),
        ("To:billing@example.com", "to billing example com"),
        ("and/or node.js/react", "and or node js react"),
    ],
)
def test_numbers_and_urls(text, expected):
    assert terms(text) == expected


def test_text_that_is_already_split_keeps_its_tokens():
    assert terms("<b> 1234567 http://e.com/a", "whitespace") == "<b> 1234567 http://e.com/a"
    rows = pa.array([["<b>", "1234567", "Größe"]], pa.large_list(pa.large_string()))
    assert Tokeniser(full_folding=True, cleaning=True).split(rows).to_pylist() == [["<b>", "1234567", "grösse"]]


@pytest.mark.parametrize(("rules", "clean"), [(1, cleaning_0_2_0.cleaned), (CLEANING_RULES, cleaned)])
def test_the_rows_that_are_passed_over_need_no_cleaning(rules, clean):
    random = np.random.default_rng(0)
    pieces = [
        "www.",
        "a.com",
        "/",
        "?",
        "k=",
        "#",
        "12",
        "345",
        " ",
        "-",
        "<p>",
        "&lt;",
        "[b]",
        "x",
        "ｘ",
        "http:",
        "@",
    ]
    texts = array(["".join(random.choice(pieces, random.integers(7))) for _ in range(5000)])
    assert Tokeniser(cleaning=True, cleaning_rules=rules).split(texts).equals(Tokeniser().split(clean(texts)))


def test_a_tokeniser_stored_without_these_rules_does_not_gain_them():
    stored = {"record": "features.tokeniser.Tokeniser", "fields": {"kind": "words", "lowercase": True}}
    tokens = rebuild(stored, bytes).split(array(["<p>Straße 1234567"]))
    assert tokens.to_pylist() == [["p", "straße", "1234567"]]


def test_a_tokeniser_that_names_no_version_of_the_rules_keeps_those_of_0_2_0():
    stored = {"record": "features.tokeniser.Tokeniser", "fields": {"cleaning": True}}
    tokens = rebuild(stored, bytes).split(array(['ORA-01555 <event msg="lost"/> <input> ftp://app:a/b@host &amp;lt;']))
    assert tokens.to_pylist() == [["ora", "_number_", "app", "a", "b", "host"]]


def test_rules_from_a_newer_version_are_refused():
    with pytest.raises(InputError, match="newer version"):
        Tokeniser(cleaning=True, cleaning_rules=CLEANING_RULES + 1).split(array(["a"]))


@pytest.mark.parametrize("spelt", ["straße", "strasse"])
def test_a_paths_file_finds_a_word_however_it_was_folded(spelt):
    model = BrownModel.foreign(WordClusters.of(array([spelt, "x"]), np.array([2, 1]), np.array([0, 1]), ["0", "1"]))
    assert model.path("Straße") == "0"
    assert model.clusters.find(array(["straße"])) == [0]  # as a tagger asks


@pytest.mark.parametrize("verb", ["cluster --clusters 2", "topics --topics 2 --rounds 1", "brown --clusters 2"])
def test_card_numbers_and_paths_stay_out_of_a_model(verb, command, one_worker, tmp_path):
    rows = [f"<div>lost{n % 2} card 4111 1111 1111 1111 order 7654321 http://shop.com/secret</div>" for n in range(40)]
    pq.write_table(pa.table({"text": rows}), tmp_path / "corpus.parquet")
    name, *options = verb.split()
    command(name, tmp_path / "corpus.parquet", *options, "--out", tmp_path / "run", "--scheduler", one_worker)
    held = str([pq.read_table(file).to_pydict() for file in (tmp_path / "run/model").glob("*.parquet")])
    assert "card" in held
    assert not [private for private in ("4111", "7654321", "secret", "div") if private in held]
    quoted = "".join((tmp_path / "run" / name).read_text() for name in ("report.html", "metrics.json"))
    assert not [private for private in ("4111 1111", "order 7654321", "com/secret") if private in quoted]


def test_only_text_that_is_normal_already_is_spared_normalising():
    normal = re.findall(f"[{NORMAL}]", "".join(map(chr, range(0xD800))))
    assert not [letter for letter in normal if unicodedata.category(letter).startswith("M")]
    random = np.random.default_rng(0)
    unusual = list("\u0301\u0327\u3099\u11a8\u1161ﬁ²\xa0Ａ")
    letters = [*normal[:900], *random.choice(normal, 100), *unusual * 5]
    texts = ["".join(normal), "", *map("".join, random.choice(letters, (3000, 4)))]
    assert normalised(array(texts)).to_pylist() == [unicodedata.normalize("NFKC", text) for text in texts]
