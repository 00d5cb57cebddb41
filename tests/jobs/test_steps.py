"""Which steps of a chain count as done."""

from dataclasses import replace

from softcount.jobs.steps import is_done
from softcount.jobs.values import settings_of
from softcount.verbs.classify.spec import Spec


def test_a_step_that_was_done_before_an_option_existed_is_still_done_under_its_default(tmp_path):
    job = Spec(out=str(tmp_path))
    settings = settings_of(job)
    del settings["encoder-runtime"]
    entry = {"made_from": {"settings": settings, "inputs": {}}, "finished": None, "files": []}
    assert is_done(job, entry)
    assert not is_done(replace(job, encoder_runtime="onnx"), entry)
