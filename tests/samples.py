"""Small invented input files for every verb."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import toy

TAGS = np.array(["DET", "NOUN", "VERB"])
ARCS = [(2, "det"), (3, "nsubj"), (0, "root"), (5, "det"), (3, "obj")]


def sentences(count, seed):
    """Words, whose tags go round in order."""
    return [
        [f"w{3 * word + at % 3}" for at, word in enumerate(row)]
        for row in np.random.default_rng(seed).integers(12, size=(count, 5))
    ]


def labelled(rows, seed):
    table = toy.texts(rows, seed)
    vectors = toy.counts(rows, seed, terms=6)[0].toarray()
    measured = {
        "vector": list(vectors),
        "age": vectors[:, 0],
        "income": vectors[:, 1],
        "zip": vectors[:, 2].astype(int),
        "source": np.where(vectors[:, 3] > 2, "web", "phone"),
        "date": np.datetime64("2025-01-01") + np.arange(rows),
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | measured)


def write_input(path):
    """Whatever a file of this name would hold."""
    name, seed = path.name, len(path.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if name == "seeds.csv":
        path.write_text("label,words\nart,w0 w3 w6\nfood,w1 w4 w7\nsport,w2 w5 w8\n")
    elif name == "votes.csv":
        rows = toy.texts(30, len("corpus.parquet")).select(["id", "label"]).to_pylist()
        path.write_text(
            "id,source,label\n" + "".join(f"{row['id']},{by},{row['label']}\n" for row in rows for by in "ab")
        )
    elif name == "names.csv":
        path.write_text("label\nart\nfood\nsport\n")
    elif name == "names.tsv":  # which jobs/entities.toml names in a comment
        path.write_text("w0\tPER\n")
    elif name.endswith("entities.jsonl"):
        rows = [
            {"text": " ".join(row), "spans": [{"start": 0, "end": len(row[0]), "label": "PER"}]}
            for row in sentences(4, seed)
        ]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif name.endswith((".csv", ".parquet")):
        few, answered = name.startswith("label"), name.startswith(("label", "test", "dev"))
        rows = labelled(15 if few else 120, seed).drop_columns([] if answered else ["label"])
        pq.write_table(rows, path) if path.suffix == ".parquet" else pyarrow.csv.write_csv(
            rows.drop_columns("vector"), path
        )
    elif name.endswith(".conllu"):
        line = "{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t_\n".format
        path.write_text(
            "\n".join(
                "".join(line(at + 1, word, *[TAGS[at % 3]] * 2, *ARCS[at]) for at, word in enumerate(row))
                for row in sentences(40, seed)
            )
        )
    elif name.endswith(".mrg"):
        tree = "(S (NP (DT {}) (NN {})) (VP (VB {}) (NP (DT {}) (NN {}))))\n".format
        path.write_text("".join(tree(*row) for row in sentences(30, seed)))
    elif name == "pairs.txt":
        path.write_text("".join(f"{' '.join(row)} ||| {' '.join(row).upper()}\n" for row in sentences(60, seed)))
    else:
        path.write_text("".join(" ".join(row) + "\n" for row in sentences(150, seed)))
