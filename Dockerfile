# The image of a Beam worker. Both versions must be those of the machine that runs `tsllm build`.
ARG PYTHON=3.11
ARG BEAM=2.79.0

FROM apache/beam_python${PYTHON}_sdk:${BEAM} AS beam

FROM python:${PYTHON}-slim
ARG BEAM
COPY --from=beam /opt/apache/beam /opt/apache/beam

COPY . /tmp/tsllm
RUN grep -v '^apache-beam' /tmp/tsllm/constraints.txt > /tmp/constraints.txt \
    && pip install --no-cache-dir --constraint /tmp/constraints.txt "apache-beam==${BEAM}" "/tmp/tsllm[gcp,s3]" \
    && pip check \
    && rm -r /tmp/tsllm /tmp/constraints.txt

# A runner starts a process for each core, so the libraries' own thread pools would only compete.
ENV TOKENIZERS_PARALLELISM=false POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["/opt/apache/beam/boot"]
