"""Stands in for a coding CLI: notes how it was called, then follows the script in play.json beside it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

here = Path(sys.argv[0]).parent
script = json.loads((here / "play.json").read_text())
if sys.argv[1:] == ["--version"]:
    print(script.get("version", "1.2.3 (played back)"))
    sys.exit()

home = Path.home()
seen = {
    "arguments": sys.argv[1:],
    "stdin": sys.stdin.read(),
    "environment": dict(os.environ),
    "home": {str(file.relative_to(home)): file.read_text() for file in home.rglob("*") if file.is_file()},
    "files": sorted(str(file.relative_to("..")) for file in Path("..").rglob("*") if file.is_file()),
    "pids": [os.getpid()],
}
if script.get("leaves_a_server"):
    # In a session of its own, with no parent left, and deaf to a polite signal.
    server = ["sh", "-c", "trap '' TERM; sleep 600 > /dev/null & echo $!"]
    seen["pids"].append(int(subprocess.check_output(server, start_new_session=True)))
with (here / "calls.jsonl").open("a") as calls:
    print(json.dumps(seen), file=calls)

for name, text in script.get("writes", {"index.html": "<h1>Home</h1>"}).items():
    Path(name).write_text(os.path.expandvars(text))
for line in script["lines"]:
    time.sleep(script.get("pause", 0))
    print(os.path.expandvars(line) if script.get("expands") else line, flush=True)
print(os.path.expandvars(script.get("stderr", "")), file=sys.stderr, flush=True)
while script.get("then") in ("hangs", "chatters"):
    time.sleep(0.05)
    if script["then"] == "chatters":
        print("still here", flush=True)
sys.exit(script.get("exit", 0))
