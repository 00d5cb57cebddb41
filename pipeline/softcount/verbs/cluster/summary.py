"""What `cluster` says about a run."""

from collections.abc import Sequence
from typing import Any

from softcount.report.figures import Curve, Figure
from softcount.report.summary import Summary, Table, head_and_rest
from softcount.verbs.shared.typical_rows import typical_table

WEAK_SILHOUETTE = 0.25  # Below this, Kaufman and Rousseeuw find no substantial structure.
SCORES = {
    "homogeneity": "Homogeneity",
    "completeness": "Completeness",
    "v_measure": "V-measure",
    "pairwise_f": "Pairwise F",
    "many_to_one": "Many-to-one accuracy",
}


def summarise(metrics: dict[str, Any], wanted: int, figures: Sequence[Figure]) -> Summary:
    clusters, size = metrics["clusters"], metrics["rows"]["clustered"]
    answer = f"Put {size:,} rows in {len(clusters):,} clusters, by {metrics['method']}."
    header = ["Cluster", "Rows", "Top words"]
    rows = [
        [str(number), f"{cluster['rows']:,}", " ".join(cluster["words"])] for number, cluster in enumerate(clusters)
    ]
    width = 3 if any(cluster["words"] for cluster in clusters) else 2
    table = Table("Clusters, the largest first", header[:width], [row[:width] for row in rows])
    tables = [*head_and_rest(table, "The other clusters"), typical_table("Typical rows", "Cluster", clusters)]
    if test := metrics.get("test"):
        answer += f" Against {test['rows']:,} labelled rows, V-measure is {test['v_measure']:.3f}."
        tables.append(Table("Against the labels", list(SCORES.values()), [[f"{test[name]:.3f}" for name in SCORES]]))
    if candidates := metrics.get("candidates"):
        table, curve = _candidate_scores(candidates, wanted)
        tables, figures = [*tables, table], [curve, *figures]
    return Summary(answer, _notes(metrics, wanted), tables, figures)


def _candidate_scores(candidates: list[dict[str, Any]], chosen: int) -> tuple[Table, Curve]:
    by_bic = candidates[0]["bic"] is not None
    title = "BIC on a sample: less is better" if by_bic else "Silhouette on a sample: more is better"
    rows = []
    for one in candidates:
        name = f"{one['clusters']} (chosen)" if one["clusters"] == chosen else str(one["clusters"])
        row = [name, f"{one['silhouette']:.4f}"]
        if by_bic:
            row.append(f"{one['bic']:,.0f}")
        rows.append(row)
    points = [(one["clusters"], one["bic" if by_bic else "silhouette"]) for one in candidates]
    header = ["Clusters", "Silhouette", "BIC"] if by_bic else ["Clusters", "Silhouette"]
    return Table(title, header, rows), Curve(title, points, "clusters")


def _notes(metrics: dict[str, Any], wanted: int) -> list[str]:
    notes, candidates = [], metrics.get("candidates")
    if len(metrics["clusters"]) < wanted:
        notes.append(f"Only {len(metrics['clusters']):,} of the {wanted:,} clusters have rows: too few rows differ.")
    if empty := metrics["rows"]["empty"]:
        notes.append(f"Rows with no usable features, and so in no cluster: {empty:,}.")
    if metrics.get("exact") is False:
        notes.append(f"The tree is approximate: it joins {metrics['leaves']:,} weighted micro-clusters, not rows.")
    if metrics["stop_reason"] == "round limit":
        notes.append("The clusters may still be moving. The same command with a larger --rounds carries on.")
    if candidates and wanted == candidates[-1]["clusters"]:
        notes.append("The best number was the largest tried. A larger --most-clusters may do better.")
    if candidates and max(one["silhouette"] for one in candidates) < WEAK_SILHOUETTE:
        notes.append("No number of clusters separates the rows cleanly, as is usual with text. Read the clusters too.")
    return notes
