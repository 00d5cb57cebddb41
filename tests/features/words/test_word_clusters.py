import pyarrow as pa
import pytest

from softcount.errors import InputError
from softcount.features.words.word_clusters import format_paths, read_paths
from softcount.jobs.sources import files

PATHS = '0\tthe\t9\n10\tcat\t5\n10\t"naïve\t2\n110\tran\t7\n111\tsat\t3\n'


@pytest.fixture
def read(tmp_path):
    def call(text):
        (tmp_path / "paths").write_bytes(text.encode())
        return read_paths(*files([str(tmp_path / "paths")]))

    return call


@pytest.mark.parametrize(
    "text", [PATHS, "\ufeff" + PATHS.replace("\n", "\r\n\r\n"), "\n".join(reversed(PATHS.splitlines()))]
)
def test_reads_what_it_writes(read, text):
    assert format_paths(read(text)).decode() == PATHS


def test_the_tree(read):
    clusters = read(PATHS)
    assert clusters.find(pa.array(["sat", "emu", "the"], pa.large_string())).tolist() == [3, -1, 0]
    assert clusters.nearest(3, 4) == ["sat", "ran", "cat", '"naïve']
    assert clusters.members(1) == [["the"], ["cat"], ["ran"], ["sat"]]
    prefixes, places = clusters.prefixes(2)
    assert [prefixes[place] for place in places] == ["0", "10", "11", "11"]


@pytest.mark.parametrize(("text", "message"), [(PATHS + "12\tdog\t1\n", "line 6"), ("\n", "lists no words")])
def test_refuses_other_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
