import shutil
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parent / "released").glob("*.*.*"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of what one release stored, which released/make.py describes."""
    return request.param


@pytest.fixture(scope="session")
def unpacked(release, tmp_path_factory):
    """The release's archive, as a folder. Tests share it, so copy whatever is to be changed."""
    folder = tmp_path_factory.mktemp(release.name)
    shutil.unpack_archive(next(release.glob("runs.*")), folder)
    return folder
