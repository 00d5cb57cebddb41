"""From sentence pairs to links and a lexicon."""

from dataclasses import replace
from functools import partial

from softcount.engine.shards import Shards, runner_for
from softcount.errors import InputError
from softcount.features.structured.bitexts import BitextEncoder, tokenise_pairs
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.vocabulary import TALLY_LIMIT, tally_tokens
from softcount.jobs.memory import Outline
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.links import write_lines
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Outcome, Record
from softcount.models.alignment.bitext import Bitext
from softcount.models.alignment.hmm import Jumps
from softcount.models.alignment.ibm import IBM1, IBM2
from softcount.models.alignment.lexicon import Lexicon
from softcount.models.alignment.model import AlignmentModel, Distortion
from softcount.models.alignment.table import PairTable
from softcount.store.place import Place
from softcount.trained.aligner import WordAligner, known_links, link_columns, pair_columns
from softcount.verbs.align.spec import Spec
from softcount.verbs.align.summary import AlignableRows, examples, summarise

SHARD_BYTES = 2 << 20  # a pair's cost is the product of its lengths, so shards are smaller than other verbs'
STAGES: dict[str, Distortion] = {"ibm1": IBM1, "ibm2": IBM2, "hmm": Jumps.initial()}


def learn(job: Spec, workspace: Workspace) -> Learned:
    columns = pair_columns(job.source_column, job.target_column)
    test = workspace.rows("test", {**columns, **link_columns(job.links_column)})
    if test is not None:
        known_links(test, workspace.origin("test"))

    # Links are positions among the user's tokens, so the text is not cleaned, and is split only where Moses splits it.
    kind = "blanks" if job.tokeniser == "whitespace" else job.tokeniser
    tokeniser = Tokeniser(kind, job.lowercase, full_folding=True)
    corpus = workspace.corpus(columns, SHARD_BYTES)
    workspace.foresee(Outline(corpus))
    rows = corpus.read(*columns)
    tokens = rows.map(tokenise_pairs, tokeniser).cache("tokenise")
    encoder = BitextEncoder.of(tokens.sum("vocabulary", tally_tokens).vocabulary(TALLY_LIMIT).terms, job.max_length)
    bitexts = tokens.map(encoder.encode).cache("encode")
    del tokens  # which frees them on the workers
    coverage = bitexts.zip(rows).sum("coverage", AlignableRows.of)
    if not coverage.aligned:
        raise InputError(
            f"{workspace.origin('data')} has no pair with 1 to {job.max_length} words on each side. "
            "Check the columns, or raise --max-length."
        )

    outcome = _train(bitexts, encoder, job, workspace)
    names = job.source_column, job.target_column, job.links_column
    aligner = WordAligner(names, tokeniser, encoder, outcome.model, job.symmetrise, job.threshold)
    metrics = {"method": job.method, **outcome.metrics, **coverage.metrics}
    metrics["examples"] = examples(aligner, coverage.sample if test is None else test)
    if test is not None:
        metrics["test"] = aligner.evaluate(test)

    lexicon = aligner.lexicon()
    predictions = bitexts.map(aligner.align) if job.tokeniser == "whitespace" else rows.map(aligner.predict)
    outputs = {"lexicon.parquet": lexicon, "links.txt": partial(_write_links, workspace)}
    return Learned(aligner, metrics, summarise(job, metrics, lexicon), (corpus, predictions), outputs)


def _train(bitexts: Shards[Bitext], encoder: BitextEncoder, job: Spec, workspace: Workspace) -> Outcome[AlignmentModel]:
    """Train each model in turn, up to the chosen one, starting from the lexicon of the one before."""
    lexicon = Lexicon(
        PairTable.empty(len(encoder.words)), PairTable.empty(len(encoder.stems)), job.smoothing, job.max_table
    )
    history: list[Record] = []
    warm_up = {"ibm1": job.ibm1_rounds, "ibm2": job.ibm2_rounds}
    for name, distortion in STAGES.items():
        last = name == job.method
        loop = workspace.loop(name, job.rounds, job.tolerance) if last else workspace.loop(name, warm_up[name])
        # No agreement while IBM 1 warms up: the product of two flat posteriors gives long pairs almost no counts.
        agreement = job.agreement and (last or name != "ibm1")
        start = partial(AlignmentModel, lexicon, (distortion, distortion), agreement, pooled=job.agreement)
        outcome = expectation_maximisation(bitexts, start, AlignmentModel.maximise, loop, describe=_table_size)
        lexicon = outcome.model.lexicon
        history += [record | {"model": name} for record in outcome.history]
        if last:
            break
    return replace(outcome, history=tuple(history))


def _table_size(model: AlignmentModel) -> Record:
    return {"table": len(model.lexicon.words.keys)}


def _write_links(workspace: Workspace, file: Place) -> None:
    runner = runner_for(workspace.cluster, file.url)
    Shards.spread(runner, "links", [file]).gather("write", write_lines, file.parent / "predictions")
