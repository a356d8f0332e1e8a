"""Compose projects that need only BusyBox."""

import json
from urllib.request import Request, urlopen

import yaml

from tests.support import samples

SERVE = "mkdir -p /www && cd /www && touch index.html && exec httpd -f -p 80"
WEB = {"image": "busybox", "command": ["sh", "-c", SERVE], "ports": ["38000:80"]}

COMPOSE = """\
name: notes
services:
  db:
    image: busybox
    container_name: notes-db
    command: sh -c "cp /seed/* /data && exec httpd -f -p 5432 -h /data"
    volumes: ["./seed:/seed:ro", "rows:/data"]
    ports: ["5432:5432"]
    healthcheck: {test: "wget -qO- http://127.0.0.1:5432/account", interval: 200ms, retries: 100}
  backend:
    build: ./backend
    image: alpine:3
    restart: always
    env_file: .env
    ports: ["${BACKEND_PORT:-38001}:8000"]
    depends_on: {db: {condition: service_healthy}}
  frontend:
    build: {context: ./frontend, args: {API: "http://localhost:38001"}}
    ports: ["0.0.0.0:38000:80"]
    depends_on: [backend]
    healthcheck: {test: "false", interval: 1s, retries: 1}
volumes:
  rows: {name: notes-rows}
"""
BACK_END = """#!/bin/sh
printf 'Content-Type: text/plain\\r\\nAccess-Control-Allow-Origin: %s\\r\\n\\r\\n' "$CORS_ORIGIN"
case "$QUERY_STRING" in
  "$(wget -qO- http://notes-db:5432/account)" | "token=$(hostname)") hostname ;;
esac
"""
# The controls appear only for a token that this copy's own back end gave out.
FRONT_END = """<!doctype html><title>Home</title><body style="margin:0"><script type="module">
const ask = async (query) => (await (await fetch("@API@/cgi-bin/session?" + query)).text()).trim();
if (localStorage.token && (await ask("token=" + localStorage.token))) {
  document.body.innerHTML = %s;
} else {
  document.body.innerHTML = `<h1>Sign in</h1><form><input name=email type=email><input name=password type=password>
    <button>Sign in</button></form>`;
  document.forms[0].onsubmit = async (event) => {
    event.preventDefault();
    localStorage.token = await ask(event.target.email.value + ":" + event.target.password.value);
    location.reload();
  };
}
</script>"""
# Three services with a login, for the tasks of `samples`. It has VISTA's ports baked into its page and its CORS.
NOTES_APP = {
    "docker-compose.yml": COMPOSE,
    "README.md": samples.README,
    ".env.example": "CORS_ORIGIN=http://localhost:38000\n",
    "seed/account": "admin@test.com:Admin1234!",
    "backend/session": BACK_END,
    "backend/Dockerfile": 'FROM busybox\nCOPY session /www/cgi-bin/\nCMD ["httpd", "-f", "-p", "8000", "-h", "/www"]\n',
    "frontend/page.html": FRONT_END % json.dumps(samples.WORKING.partition('"margin:0">')[2]),
    "frontend/dist/index.html": "A stale build, which must not be what is scored.",
    "frontend/Dockerfile": """FROM busybox AS build
ARG API
COPY page.html .
RUN sed "s|@API@|$API|" page.html > index.html
FROM busybox
COPY --from=build index.html /www/
CMD ["httpd", "-f", "-h", "/www"]
""",
}


def project(**services):
    return {"compose.yaml": yaml.safe_dump({"services": services})}


def built(*instructions, **keys):
    """One web service, whose image is made by the instructions. It serves /www."""
    dockerfile = "\n".join(["FROM busybox", "WORKDIR /www", *instructions, ""])
    return project(web={"build": ".", "command": WEB["command"], "ports": WEB["ports"]} | keys) | {
        "Dockerfile": dockerfile
    }


def fetch(app, path="/", url=None):
    """As the browser would: by the address that the app expects, at the port that it really has."""
    port = int((url or app.url).rpartition(":")[2])
    request = Request(f"http://127.0.0.1:{app.forwarded_ports.get(port, port)}{path}")
    with urlopen(request, timeout=30) as response:
        return response.read().decode()
