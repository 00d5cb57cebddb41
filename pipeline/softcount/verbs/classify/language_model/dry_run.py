"""`--dry-run` with a language model: the prompt, and how much would be sent."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.jobs.workspace import Workspace
from softcount.labels.keys import row_keys
from softcount.labels.labelled import read_labels
from softcount.report.summary import Summary
from softcount.verbs.classify.language_model.questions import Questions
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.feature_choice import input_columns
from softcount.verbs.shared.labelling import answer_columns, label_rules

MEASURED_ROWS = 1000
REPLY_TOKENS = 10  # from a model that does not reason first


def with_requests(plan: Summary, job: Spec, workspace: Workspace) -> Summary:
    inputs = input_columns(job, ("words",), workspace, answer_columns(job, required=False))
    rules = label_rules(job, workspace)
    corpus = workspace.corpus(inputs if "labelled" in workspace.sources else rules.within(inputs))
    questions = Questions.of(job, read_labels(rules, workspace, corpus, inputs), inputs, corpus.rows)
    pool = pa.concat_tables(corpus.read(*inputs).gather("pool", questions.eligibility.pool))
    pool = pool.take(np.unique(row_keys(pool, inputs), return_index=True)[1])
    fresh, peoples = questions.unanswered(pool), questions.unanswered(questions.measured)
    reused = len(pool) - len(fresh) + len(questions.measured) - len(peoples)
    taught = max(0, min(questions.budget, len(pool)) - (len(pool) - len(fresh)))

    prompt, requests = questions.prompt, taught + len(peoples)
    typical = [prompt.tokens(text) for text in questions.texts(fresh[:MEASURED_ROWS])]
    tokens = taught * sum(typical) // max(len(typical), 1) + sum(map(prompt.tokens, questions.texts(peoples)))
    lines = [
        f"Nothing has been sent. The run would make at most {requests:,} requests to {prompt.model} at {job.endpoint}, "
        f"with about {tokens:,} tokens in and {REPLY_TOKENS * requests:,} out, or more if the model reasons.",
        *([f"{reused:,} saved answers would be used again."] if reused else []),
        *questions.notes,
        "Each request is:",
        *(f"\n[{one['role']}]\n{one['content']}" for one in prompt.messages("(the row's text)")),
        "",
        plan.answer,
    ]
    return replace(plan, answer="\n".join(lines))
