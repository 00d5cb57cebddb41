"""Cluster files, and those in cluster_config/ above all."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import dask.config
import pytest

from softcount.engine.launch.deployment import LAUNCHERS, deployment_of
from softcount.engine.launch.kubernetes import uniquely_named
from softcount.errors import InputError

FOLDER = Path(__file__).parents[3] / "cluster_config"


@pytest.mark.parametrize("address", ["tcp://host:8786", "tls://host", "10.0.0.1:8786"])
def test_an_address_is_not_taken_for_a_file(address):
    assert deployment_of(address).address == address


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "existing"\nadress = "tcp://host:1"', "Did you mean 'address'"),
        ('kind = "existing"', "An address goes with"),
        ('kind = "slrum"', "Did you mean 'slurm'"),
        ("kind = embedded", "line 1"),
        (None, "Cannot read the cluster file"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "cluster.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        deployment_of(str(tmp_path / "cluster.toml"))


def leaves(tree, path=""):
    for key, value in tree.items():
        yield from leaves(value, f"{path}{key}.") if isinstance(value, dict) else [path + key]


@pytest.mark.parametrize("name", ["embedded", "existing", "tls", "ssh", "slurm", "kubernetes"])
def test_a_shipped_file_sets_only_what_dask_knows(name):
    import distributed.config  # noqa: F401  (registers its defaults)

    for key in leaves(deployment_of(str(FOLDER / f"{name}.toml")).dask):
        dask.config.get(key, config=dask.config.merge(*dask.config.defaults))


@pytest.mark.parametrize(("kind", "package"), [("ssh", "distributed"), ("kubernetes", "dask_kubernetes")])
def test_a_shipped_files_options_are_those_of_its_class(kind, package):
    pytest.importorskip(package)
    options = deployment_of(str(FOLDER / f"{kind}.toml")).options
    assert options.keys() <= inspect.signature(resolve_name(LAUNCHERS[kind])).parameters.keys()


def test_the_slurm_file_makes_a_job_script_for_encrypted_workers(tmp_path):
    pytest.importorskip("dask_jobqueue")
    options = deployment_of(str(FOLDER / "slurm.toml")).options
    here = {"host": "127.0.0.1", "dashboard": False} | options["scheduler_options"]
    options |= {"scheduler_options": here, "shared_temp_directory": str(tmp_path)}
    with resolve_name(LAUNCHERS["slurm"])(**options) as cluster:
        script = cluster.job_script()
    assert "#SBATCH --cpus-per-task=8" in script
    assert "tls://127.0.0.1" in script


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (deployment_of(str(FOLDER / "kubernetes.toml")).options, "softcount-{uuid}"),
        ({}, "softcount-{uuid}"),
        ({"name": "fixed"}, "fixed-{uuid}"),
        ({"name": "shared", "shutdown_on_close": False}, "shared"),
    ],
)
def test_a_kubernetes_cluster_that_a_job_deletes_is_its_own(options, name):
    assert uniquely_named(options)["name"] == name


@pytest.mark.parametrize("given", ["as a table", "as a file", "in Dask's configuration"])
def test_so_is_one_with_a_spec_of_its_own(given, tmp_path):
    def spec(name):
        scheduler = {"service": {"selector": {"dask.org/cluster-name": name}}}
        worker = {"args": ["dask", "worker", f"tcp://{name}-scheduler:8786"], "image": "nlp"}
        return {"metadata": {"name": name}, "spec": {"scheduler": scheduler, "worker": worker}}

    (file := tmp_path / "spec.yaml").write_text(json.dumps(spec("nlp")))
    value = spec("nlp") if given == "as a table" else str(file)
    configured = given == "in Dask's configuration"
    with dask.config.set({"kubernetes.custom-cluster-spec": value} if configured else {}):
        options = {} if configured else {"custom_cluster_spec": value}
        first, second = (uniquely_named(options)["custom_cluster_spec"] for _ in range(2))
    name = first["metadata"]["name"]
    assert first == spec(name)
    assert len({"nlp", name, second["metadata"]["name"]}) == 3


def test_the_image_has_the_commands_that_dask_kubernetes_starts(tmp_path):
    script = re.search(r"^RUN (for role .*?done)$", (FOLDER / "Dockerfile").read_text(), re.M | re.S)[1]
    subprocess.run(script.replace("/usr/local/bin", str(tmp_path)), shell=True, check=True)
    for role in ("scheduler", "worker"):
        path = {"PATH": str(Path(sys.executable).parent)}
        usage = subprocess.check_output([tmp_path / f"dask-{role}", "--help"], env=path, text=True)
        assert f"Usage: dask {role}" in usage
