# Set NEO4J_PASSWORD in .env (see .env.example), then:
#   docker compose up -d --wait              Neo4j at bolt://127.0.0.1:7687, its browser on port 7474
#   docker compose --profile serve up        the same, and `graphmem serve` on port 8765
#   docker compose logs graphmem             the link to the page, with the first run's token
name: graphmem

services:
  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    environment:
      # Neo4j takes the password from here only while its volume is new.
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD in .env, to 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7687:7687
      - 127.0.0.1:7474:7474
    volumes:
      - neo4j-data:/data
    healthcheck:
      test:
        - CMD-SHELL
        - NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell 'RETURN 1'
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 60s

  graphmem:
    profiles: [serve]
    build: .
    # Other services of this project reach it as http://graphmem:8765.
    command: [graphmem, serve, --host, 0.0.0.0, --port, "8765", --allowed-host, graphmem]
    restart: unless-stopped
    init: true
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      GRAPHMEM_STORE: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
      # Passed on only if set.
      GRAPHMEM_LLM:
      GRAPHMEM_LLM_URL:
      GRAPHMEM_LLM_KEY:
      GRAPHMEM_LLM_TIMEOUT:
      GRAPHMEM_LLM_TEMPERATURE:
      GRAPHMEM_LLM_MAX_TOKENS:
      GRAPHMEM_LLM_HEADERS:
      GRAPHMEM_LLM_EXTRA_BODY:
      GRAPHMEM_EMBEDDER:
      GRAPHMEM_EMBEDDER_URL:
      GRAPHMEM_EMBEDDER_KEY:
      OPENAI_BASE_URL:
      OPENAI_API_KEY:
      GRAPHMEM_VOCABULARY: # a path in the container: mount the file under `volumes`
      HF_TOKEN:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HF_HUB_DISABLE_XET:
      HF_HUB_DISABLE_TELEMETRY:
      HF_HUB_DOWNLOAD_TIMEOUT:
      HF_HUB_ETAG_TIMEOUT:
    ports:
      - 127.0.0.1:8765:8765
    volumes:
      - graphmem-home:/home/graphmem # the embedding model and caches
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8765/health')
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 60s

volumes:
  neo4j-data:
  graphmem-home:
