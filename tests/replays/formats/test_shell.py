import pytest

from replays.formats import shell


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("ls -la && cat README.md | head", "inspect"),
        ("sed -n '1,40p' app.js", "inspect"),
        ("grep -r 'npm install' .", "inspect"),
        ("python3 -c \"import json; json.load(open('a.json'))\"", "inspect"),
        ("cd web && npm install", "setup"),
        ("npx --yes create-next-app web", "setup"),
        ("mkdir -p src", "setup"),
        ("PORT=3 npm run dev > log 2>&1 &", "run"),
        ("docker compose -p shop up --build -d && curl localhost", "run"),
        ("for p in a b; do curl -s localhost/$p; done", "verify"),
        ("npm run build", "verify"),
        ("sed -i '' 's/a/b/' app.js", "write"),
        ("cat > a.sh <<'EOF'\nnpm install\nEOF", "write"),
        ("cat > /tmp/check.js <<'EOF'\n1\nEOF\nnode /tmp/check.js", "verify"),
    ],
)
def test_kind_of_work(command, kind):
    assert shell.kind_of_work(command, shell.parse(command)) == kind


@pytest.mark.parametrize(
    ("wrapped", "script"),
    [("/bin/zsh -lc 'ls -la'", "ls -la"), ('bash -c "echo \\"a\\" \'b\'"', "echo \"a\" 'b'"), ("sh -c 'a' && b", None)],
)
def test_unwrap(wrapped, script):
    assert shell.unwrap(wrapped) == (script or wrapped)
