"""What `topics` says about a run."""

from typing import Any

from softcount.report.summary import Summary, Table, head_and_rest
from softcount.verbs.shared.typical_rows import typical_table

SHOWN_STOP_WORDS = 12


def summarise(metrics: dict[str, Any]) -> Summary:
    topics, stop_words, notes = metrics["topics"], metrics["stop_words"], []
    answer = (
        f"Found {len(topics):,} topics in {metrics['rows']['documents']:,} documents. Coherence (NPMI) is "
        f"{metrics['npmi']:.3f} on a scale of -1 to 1, "
        f"and {metrics['distinct_words']:.0%} of the top words are distinct."
    )
    if metrics["perplexity"]:
        answer += f" Held-out perplexity is {metrics['perplexity']:,.0f} over {metrics['vocabulary']:,} terms."
    if stop_words:
        notes.append(
            f"Dropped {len(stop_words):,} stop words, such as: {' '.join(stop_words[:SHOWN_STOP_WORDS])}. "
            "metrics.json lists them all, and --no-find-stop-words keeps them."
        )
    if empty := metrics["rows"]["empty"]:
        notes.append(f"Rows with no known word, and so no mixture: {empty:,}.")
    header = ["Topic", "Weight", "NPMI", "Top words"]
    rows = [
        [str(number), f"{topic['weight']:.1%}", f"{topic['npmi']:.2f}", " ".join(topic["words"])]
        for number, topic in enumerate(topics)
    ]
    tables = head_and_rest(Table("Topics, the heaviest first", header, rows), "The other topics")
    return Summary(answer, notes, [*tables, typical_table("Typical documents", "Topic", topics)])
