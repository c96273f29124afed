# `graphmem serve` in a container; compose.yaml runs it beside Neo4j.
# The base must use glibc: ONNX Runtime and the embedded store have no builds for Alpine.
FROM python:3.12-slim

RUN --mount=target=/source,rw \
    pip install --no-cache-dir -c /source/constraints.txt '/source[serve,mcp]'

RUN useradd --create-home --uid 1000 graphmem
USER graphmem
WORKDIR /home/graphmem
ENV PYTHONUNBUFFERED=1

EXPOSE 8765
CMD ["graphmem", "serve", "--host", "0.0.0.0", "--port", "8765"]
