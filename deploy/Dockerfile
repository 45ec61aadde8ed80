# From the repository's root:
#   docker build -f deploy/Dockerfile --target web -t recourse-web .
# The targets are web, worker and cuda-worker. They run the same code, and differ in torch and their command.

FROM python:3.11-slim-bookworm AS base
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-create-home --home-dir /tmp recourse
ENV PATH=/opt/recourse/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RECOURSE_HOME=/tmp/recourse \
    HF_HOME=/tmp/huggingface \
    RECOURSE_REQUIRE_SECRET_KEY=true
WORKDIR /tmp

FROM base AS builder
# gunicorn's fast parser is compiled where it has no wheel.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
WORKDIR /source
COPY pyproject.toml requirements.lock README.md celeryconfig.py deploy/install.sh ./
COPY deploy/moodle deploy/moodle
COPY migrations migrations
COPY services services
COPY webhooks webhooks
COPY worker worker

FROM builder AS cpu-packages
RUN ./install.sh cpu /opt/recourse

FROM builder AS cuda-packages
RUN ./install.sh cuda /opt/recourse

FROM base AS cuda-worker
COPY --from=cuda-packages /opt/recourse /opt/recourse
# torch brings the CUDA libraries, and NVIDIA's container runtime the driver.
# Without the last setting torch hands some products to Triton, which needs a C compiler at run time.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    RECOURSE_EXPECT_GPU=true \
    TORCH_DISABLE_NATIVE_JIT=1
USER 10001
CMD ["celery", "-A", "worker", "--quiet", "worker", "-Q", "gpu", "-c", "1", "--without-gossip", "--without-mingle"]

FROM base AS worker
COPY --from=cpu-packages /opt/recourse /opt/recourse
USER 10001
CMD ["celery", "-A", "worker", "--quiet", "worker", "-Q", "cpu", "-c", "1", "--without-gossip", "--without-mingle"]

FROM base AS web
COPY --from=cpu-packages /opt/recourse /opt/recourse
USER 10001
EXPOSE 8000
CMD ["gunicorn", "-c", "python:webhooks.gunicorn", "-b", "0.0.0.0:8000"]
