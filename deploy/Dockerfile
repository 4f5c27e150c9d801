# The web server and every worker. With DEVICE=cpu, PyTorch comes without its gigabytes of CUDA libraries.
FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends ffmpeg && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY . .
ARG DEVICE=gpu SCOPELINE_TORCH_INDEX PIP_NO_CACHE_DIR=1
RUN if [ "$DEVICE" = cpu ]; then scripts/cpu-torch pip; fi
RUN pip install -r requirements.txt

RUN useradd --uid 1000 --create-home scopeline && install -d -o scopeline -m 700 /data
USER scopeline
ENV SCOPELINE_HOME=/data HF_HOME=/data/huggingface
# "video" lets the container use the card's decoder.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
ENTRYPOINT ["scopeline"]
CMD ["start", "--host", "0.0.0.0"]
