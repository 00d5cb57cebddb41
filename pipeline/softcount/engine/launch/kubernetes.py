"""A Kubernetes cluster that a job will delete gets a name of its own.

Under a fixed name, a second job would join the first one's cluster, and delete it when it was done.
"""

from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.config
import yaml

NAME_LABEL = "dask.org/cluster-name"  # by which the scheduler's service finds its pod


def uniquely_named(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `KubeCluster`, which takes from Dask's configuration any that is not given."""

    def setting(name: str) -> Any:
        return dask.config.get(f"kubernetes.{name.replace('_', '-')}", None, override_with=options.get(name))

    if setting("shutdown_on_close") is False:
        return options
    spec = setting("custom_cluster_spec")
    if spec is None:
        name = str(options.get("name", "softcount"))
        return options | {"name": name if "{uuid}" in name else name + "-{uuid}"}  # KubeCluster fills that in
    if isinstance(spec, str):
        spec = yaml.safe_load(Path(spec).read_bytes())
    old = spec["metadata"]["name"]
    new = f"{old}-{uuid4().hex[:10]}"
    spec = _renamed(spec, old, new)
    spec["metadata"]["name"] = new
    return options | {"custom_cluster_spec": spec}


def _renamed(part: Any, old: str, new: str) -> Any:
    """A copy in which the labels that name the cluster, and the addresses of its scheduler, have the new name."""
    if isinstance(part, dict):
        return {key: new if key == NAME_LABEL else _renamed(value, old, new) for key, value in part.items()}
    if isinstance(part, list):
        return [_renamed(value, old, new) for value in part]
    return part.replace(f"//{old}-scheduler", f"//{new}-scheduler") if isinstance(part, str) else part
