"""Case folding, markup, long numbers and URLs: what the tokeniser of a new model does beyond cutting."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.features.text.cleaning import cleaned
from softcount.features.text.folding import NORMAL, normalised
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.words.word_clusters import WordClusters
from softcount.store.records import rebuild
from softcount.tasks.verbs.brown.model import BrownModel


def array(texts):
    return pa.array(texts, pa.large_string())


def terms(text, kind="words", lowercase=True):
    """The row is put among plain ones, and in a slice, as it would be in a shard."""
    tokeniser = Tokeniser(kind, lowercase, full_folding=True, cleaning=True)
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
        ("<?xml version='1.0'?><review><o:p><![CDATA[good]]></o:p></review>", "good"),
        ("[quote=ann][b]loud[/b][/quote]", "loud"),
        ("<p>Use List<String> and &lt;vector&gt;</p>", "use list string and vector"),
        ("a < b and c > d", "a b and c d"),
        ("if a<b and c>d", "if a b and c d"),
        ("List<String> Map<K, V> List<Option> #include <vector>", "list string map k v list option include vector"),
        ("Ann <ann@example.com> a[i] <3", "ann ann example com a i 3"),
    ],
)
def test_markup_goes_and_what_only_looks_like_it_stays(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    "number",
    [
        *("12345", "4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "3782 822463 10005"),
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
        ("ORD1234567", "ord_number_"),
        ("see https://ann:pw@www.example.com:80/orders/ab-12?key=x#top, then", "see example com _path_ then"),
        ("HTTP://example.com/ or ftp://example.com?key=x", "example com or example com _path_"),
        ("www.example.se/a/b bit.ly/xY example.com?key=x", "example se _path_ bit ly _path_ example com _path_"),
        ("http://example.cn/a好", "example cn _path_ 好"),
        ("and/or node.js/react", "and or node js react"),
    ],
)
def test_numbers_and_urls(text, expected):
    assert terms(text) == expected


def test_text_that_is_already_split_keeps_its_tokens():
    assert terms("<b> 1234567 http://e.com/a", "whitespace") == "<b> 1234567 http://e.com/a"
    rows = pa.array([["<b>", "1234567", "Größe"]], pa.large_list(pa.large_string()))
    assert Tokeniser(full_folding=True, cleaning=True).split(rows).to_pylist() == [["<b>", "1234567", "grösse"]]


def test_the_rows_that_are_passed_over_need_no_cleaning():
    random = np.random.default_rng(0)
    pieces = ["www.", "a.com", "/", "?", "k=", "#", "12", "345", " ", "-", "<p>", "&lt;", "[b]", "x", "ｘ", "http:"]
    texts = array(["".join(random.choice(pieces, random.integers(7))) for _ in range(5000)])
    assert Tokeniser(cleaning=True).split(texts).equals(Tokeniser().split(cleaned(texts)))


def test_a_tokeniser_stored_without_these_rules_does_not_gain_them():
    stored = {"record": "features.tokeniser.Tokeniser", "fields": {"kind": "words", "lowercase": True}}
    tokens = rebuild(stored, bytes).split(array(["<p>Straße 1234567"]))
    assert tokens.to_pylist() == [["p", "straße", "1234567"]]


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


def test_only_text_that_is_normal_already_is_spared_normalising():
    normal = re.findall(f"[{NORMAL}]", "".join(map(chr, range(0xD800))))
    assert not [letter for letter in normal if unicodedata.category(letter).startswith("M")]
    random = np.random.default_rng(0)
    unusual = list("\u0301\u0327\u3099\u11a8\u1161ﬁ²\xa0Ａ")
    letters = [*normal[:900], *random.choice(normal, 100), *unusual * 5]
    texts = ["".join(normal), "", *map("".join, random.choice(letters, (3000, 4)))]
    assert normalised(array(texts)).to_pylist() == [unicodedata.normalize("NFKC", text) for text in texts]
