import pyarrow as pa
import pytest

from softcount.features.text.bags import Analyser
from softcount.features.text.stop_words import find_stop_words
from softcount.features.text.tokeniser import Tokeniser

ENGLISH = ["I can't top up my card", "What is the interest on my card bill?", "Why was card 1234567 charged 2 times?"]
GERMAN = ["Ich habe meine Karte verloren", "Warum ist die Karte für mich gesperrt?", "Wo ist das Konto?"]


def kept(texts, ngrams=1, lowercase=True):
    analyser = Analyser(Tokeniser("words", lowercase, full_folding=True, cleaning=True), ngrams)
    vocabulary = analyser.bags(pa.array(texts, pa.large_string())).tally().vocabulary(10_000)
    return set(vocabulary.terms.filter(~find_stop_words(vocabulary, len(texts))).to_pylist())


@pytest.mark.parametrize(
    ("texts", "subject"),
    [
        (ENGLISH, "top card interest bill charged times"),
        (GERMAN, "karte verloren gesperrt konto"),
        (ENGLISH + GERMAN, "top card interest bill charged times karte verloren gesperrt konto"),
        (["J'ai perdu ma carte", "Pourquoi la carte est-elle bloquée ?"], "perdu carte bloquée"),
        (["Η ΚΑΡΤΑ ΜΟΥ ΔΕΝ ΕΙΝΑΙ ΣΤΟ ΣΠΙΤΙ", "την κάρτα από το σπίτι"], "καρτα σπιτι"),
        (["The car and the war", "It is a car in a bin"], "car war bin"),
    ],
)
def test_function_words_go_and_the_subject_stays_however_common(texts, subject):
    assert kept(texts) == set(subject.split())


def test_capitals_and_runs_of_words():
    assert kept(["The Bank of England is in my card"], ngrams=3, lowercase=False) == {
        *("Bank", "England", "card", "Bank of England")
    }


def test_a_language_with_no_list_loses_the_words_that_are_in_most_rows():
    texts = [f"kwa neno{number} mada{number % 3} {number % 5}" for number in range(600)]
    assert {"kwa", "mada0", "4"} - kept(texts) == {"kwa"}


def test_some_term_is_always_left():
    assert kept(["to be or not to be that is it"]) == {"to", "be", "or", "not", "that", "is", "it"}
