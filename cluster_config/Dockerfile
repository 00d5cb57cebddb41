# The image of the scheduler and the workers. Workers whose Python or libraries differ from the client's are refused,
# so build it from the top of the repository, in the client's environment:
#   docker build -f cluster_config/Dockerfile -t registry.example.org/softcount:latest \
#       --build-arg PYTHON=3.11 --build-arg VERSIONS="$(pip list --format=freeze --exclude softcount)" .
ARG PYTHON=3.11
FROM python:${PYTHON}-slim
ARG EXTRAS=s3
ARG VERSIONS=""

COPY pyproject.toml README.md LICENSE /src/
COPY pipeline /src/pipeline
RUN echo "$VERSIONS" > /src/versions.txt \
    && pip install --no-cache-dir --constraint /src/versions.txt "/src[$EXTRAS]" \
    && useradd --create-home softcount

# dask-kubernetes starts its pods with `dask-scheduler` and `dask-worker`, which distributed no longer ships.
RUN for role in scheduler worker; do \
        printf '#!/bin/sh\nexec dask %s "$@"\n' $role > /usr/local/bin/dask-$role; \
        chmod +x /usr/local/bin/dask-$role; \
    done

USER softcount
WORKDIR /home/softcount
CMD ["dask", "worker"]
