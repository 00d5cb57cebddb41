"""Cluster files: which of Dask's deployment classes to start, with what options, or which scheduler to join."""

import re
import tomllib
from typing import Annotated, Any

import msgspec

from softcount.errors import InputError, nearest

Seconds = Annotated[float, msgspec.Meta(gt=0)]

LAUNCHERS = {
    "ssh": "distributed:SSHCluster",
    "slurm": "softcount.engine.launch.slurm:SlurmCluster",
    "kubernetes": "dask_kubernetes.operator:KubeCluster",
}
KINDS = ["embedded", "existing", *LAUNCHERS]


class Deployment(msgspec.Struct, frozen=True, rename="kebab"):
    kind: str
    address: str | None = None  # of an existing scheduler
    workers: Annotated[int, msgspec.Meta(ge=1)] | None = None
    start_seconds: Seconds = 5  # to wait for the scheduler, and then for its first worker
    patience_seconds: Seconds = 60  # to wait during a run for a silent worker, or for a new one when none is left
    options: dict[str, Any] = {}  # for the deployment class
    dask: dict[str, Any] = {}  # Dask's own configuration

    def __post_init__(self) -> None:
        if (self.kind == "existing") != (self.address is not None):
            raise ValueError('An address goes with kind = "existing", and with no other')


def deployment_of(scheduler: str | None) -> Deployment:
    """The deployment that `--scheduler` names: the embedded cluster, a cluster file's, or an existing scheduler."""
    if scheduler in (None, "embedded"):
        return Deployment("embedded")
    return _read(str(scheduler)) if is_cluster_file(scheduler) else Deployment("existing", scheduler)


def is_cluster_file(scheduler: str | None) -> bool:
    """Whether `--scheduler` names a file: not "embedded", nor an address, which has a protocol or ends in a port."""
    return scheduler is not None and not re.fullmatch(r"embedded|.*://.*|.*:\d+", scheduler)


def _read(path: str) -> Deployment:
    try:
        with open(path, encoding="utf-8-sig") as stream:
            values = tomllib.loads(stream.read())
        keys = list(Deployment.__struct_encode_fields__)
        if unknown := values.keys() - keys:
            key = min(unknown)
            raise ValueError(f"there is no key {key!r}.{nearest(key, keys)}")
        if values.get("kind") not in KINDS:
            raise ValueError(f"kind cannot be {values.get('kind')!r}.{nearest(str(values.get('kind')), KINDS)}")
        return msgspec.convert(values, Deployment)
    except OSError as error:
        raise InputError(
            f"Cannot read the cluster file {path}: {error.strerror}. "
            "--scheduler takes such a file, or an address like tcp://HOST:8786."
        ) from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from error
