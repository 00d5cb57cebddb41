"""A secret in a URL is refused before it can be written anywhere."""

import pytest

from softcount import InputError
from softcount.jobs.values import make_job
from softcount.verbs.classify.spec import Spec


@pytest.mark.parametrize(
    "url",
    [
        "https://SECRET@example.org/a.csv",
        "https://user:SECRET@example.org/a.csv",
        "s3://key:SECRET/more@bucket/a.csv",
        "s3://key:123/SECRET@bucket/a.csv",
        "ftp://user:SECRET@host/a.csv",
        "zip://a.csv::https://SECRET@example.org/a.zip",
        "https://example.org/a.csv?download=true&auth=SECRET",
    ],
)
@pytest.mark.parametrize("option", ["data", "labelled", "out", "scheduler"])
def test_a_url_with_a_secret_is_refused_without_repeating_it(url, option):
    with pytest.raises(InputError, match="credentials") as refusal:
        make_job(Spec, {option: url})
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "abfss://container@account.dfs.core.windows.net/a.csv",
        "sftp://user@host/a.csv",
        "hf://datasets/owner/name@main/a.csv",
        "zip://a.csv::abfss://container@account/a.zip",
        "https://example.org/a.csv?download=true",
    ],
)
def test_an_account_or_a_revision_is_no_secret(url):
    assert make_job(Spec, {"data": url}).data == (url,)
