# The image of the scheduler and the workers. Build it from the top of the repository, with the client's Python:
#   docker build -f cluster_config/Dockerfile --build-arg PYTHON=3.11 -t softcount .
ARG PYTHON=3.11
FROM python:${PYTHON}-slim

COPY pyproject.toml README.md LICENSE /src/
COPY pipeline /src/pipeline
RUN pip install --no-cache-dir "/src[s3]" && useradd --create-home softcount

USER softcount
WORKDIR /home/softcount
CMD ["dask", "worker"]
