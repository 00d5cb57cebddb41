def test_the_demo_prints_its_command_and_gains_from_the_unlabelled_rows(command, metrics, tmp_path):
    result = command("demo", "--out", tmp_path / "demo")
    assert result.out.startswith("softcount classify ")
    assert "softcount label " in " ".join(result.out.split())
    assert "Dashboard: http://127.0.0.1:" in result.err
    found = metrics(tmp_path / "demo" / "run")
    assert found["method"] == "auto"
    scores = found["test"]
    assert scores["accuracy"] > scores["baseline_accuracy"] + 0.03
