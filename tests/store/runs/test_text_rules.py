import json


def test_a_run_begun_under_other_rules_for_text_is_not_continued(command, one_worker, tmp_path):
    (tmp_path / "corpus.txt").write_text("<p>red fox</p>\nold dog\n" * 20)
    job = "topics", tmp_path / "corpus.txt", "--topics", 2, "--out", tmp_path / "run", "--scheduler", one_worker
    command(*job, "--rounds", 1)
    manifest = json.loads((tmp_path / "run/run.json").read_text())
    del manifest["text_rules"]  # as in the runs of the first release
    (tmp_path / "run/run.json").write_text(json.dumps(manifest))
    assert "--overwrite" in command(*job, "--rounds", 2, status=2).err
    command(*job, "--rounds", 2, "--overwrite")
    command(*job, "--rounds", 3)
