"""From a job's options to how its text becomes terms."""

from softcount.corpus.formats.text.lines import line_batches
from softcount.features.text.bags import Analyser
from softcount.features.text.cleaning import CLEANING_RULES
from softcount.features.text.terms import TermSettings
from softcount.features.text.tokeniser import Tokeniser
from softcount.jobs.options import TermOptions, TokenOptions
from softcount.jobs.sources import files


def tokeniser(job: TokenOptions) -> Tokeniser:
    return Tokeniser(job.tokeniser, job.lowercase, full_folding=True, cleaning=True, cleaning_rules=CLEANING_RULES)


def analyser(job: TermOptions) -> Analyser:
    return Analyser(tokeniser(job), job.ngrams, stop_words=stop_words(job.stop_words))


def term_settings(job: TermOptions) -> TermSettings:
    return TermSettings(job.weighting, job.normalise, job.max_vocabulary, job.min_rows, job.max_share)


def stop_words(source: str | None) -> tuple[str, ...]:
    if source == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

        return tuple(sorted(ENGLISH_STOP_WORDS))
    listed = files([source]) if source else []
    return tuple(word for file in listed for _, lines in line_batches(file) for word in lines.to_pylist())
