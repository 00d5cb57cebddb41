from softcount.cli.terminal import LongPasses


def test_a_log_is_told_the_time_left_of_a_long_pass_and_nothing_of_short_ones():
    passes = LongPasses()
    reports = [("count", 0, 8, 0), ("count", 8, 8, 5), ("count", 1, 8, 50), ("embed", 0, 100, 60)]
    reports += [("embed", 0, 100, 100), ("embed", 10, 100, 120), ("embed", 11, 100, 125)]
    lines = [passes.line(name, done, total, now) for name, done, total, now in reports]
    assert list(filter(None, lines)) == ["embed: 10 of 100 shards, about 0:09:00 left"]
