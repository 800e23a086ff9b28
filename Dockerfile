FROM python:3.14-slim-trixie

# pg_dump and pg_restore, for backups. They must be at least as new as the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

# PyTorch has its own layer: it is most of the image and seldom changes. The same build serves CPU and CUDA.
COPY constraints.txt /source/
RUN pip install --no-cache-dir --constraint /source/constraints.txt torch torchvision
COPY . /source/
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -rf /source

RUN useradd --uid 10001 --create-home wheeltapper && install -d -o wheeltapper -m 700 /data
USER wheeltapper
ENV WHEELTAPPER_HOME=/data HF_HOME=/data/hub PYTHONUNBUFFERED=1
WORKDIR /data
EXPOSE 8000
CMD ["wheeltapper", "service", "web", "--bind", "0.0.0.0:8000"]
