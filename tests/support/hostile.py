"""Zips that must be refused, each with the words that name its cause."""

import io
import struct
import zipfile
import zlib

from tests.support.samples import link, round_files, run_files, zipped

APP = "r1_1_notes_c4/workspace"


def with_files(files, method=zipfile.ZIP_DEFLATED):
    return zipped(round_files() | files, method)


def bomb(megabytes=300):
    data = io.BytesIO(with_files({}))
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive, archive.open(f"{APP}/zeros", "w") as member:
        for _ in range(megabytes):
            member.write(bytes(1 << 20))
    return data.getvalue()


def shared_member(names, size):
    """Many directory entries over one member, as overlapping bombs have. The count at the end lies."""
    header = struct.pack("<4s6H3L", b"PK\x01\x02", 20, 20, 0, 8, 0, 33, 0, 2, size)
    directory = b"".join(header + struct.pack("<5H2L", len(name), 0, 0, 0, 0, 0, 0) + name for name in names)
    member = struct.pack("<4s5H3L2H", b"PK\x03\x04", 20, 0, 8, 0, 33, 0, 2, size, 0, 0) + b"\3\0"
    return member + directory + struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), len(member), 0)


def encrypted():
    data = bytearray(with_files({}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)) + chunk(b"IDAT", b"")
    )


def many_runs(count):
    return zipped({f"{number}/1_notes/workspace/index.html": "" for number in range(count)})


HOSTILE = {
    "not a zip": (lambda: b"hello, world", "is not a zip file"),
    "empty": (lambda: b"", "is empty"),
    "no files": (lambda: zipped({}), "holds no files"),
    "cut": (lambda: with_files({})[:900], "cut short"),
    "cut after a zip inside": (lambda: zipped({"old.zip": with_files({})}, zipfile.ZIP_STORED)[:-60], "cut short"),
    "damaged": (lambda: with_files({}, zipfile.ZIP_STORED).replace(b'"variant"', b'"varianT"'), "is damaged"),
    "encrypted": (encrypted, "is encrypted"),
    "bzip2": (lambda: with_files({}, zipfile.ZIP_BZIP2), "compressed with bzip2"),
    "bomb": (bomb, "as a zip bomb does"),
    "overlapping bomb": (lambda: shared_member([b"%d" % n for n in range(50)], 2**31), "unpacks to 100 GB"),
    "a million entries": (lambda: shared_member([b"a"] * 10**6, 0), "too many files"),
    "parent path": (lambda: with_files({f"{APP}/../../../x": ""}), "leaves the zip's folder"),
    "backslash parent path": (lambda: with_files({"..\\x": ""}), "leaves the zip's folder"),
    "absolute path": (lambda: with_files({"/tmp/x": ""}), "leaves the zip's folder"),
    "drive path": (lambda: with_files({"C:\\x": ""}), "leaves the zip's folder"),
    "absolute link": (lambda: with_files({link(f"{APP}/x"): "/nowhere/secret"}), "points outside the zip"),
    "parent link": (lambda: with_files({link(f"{APP}/x"): "../../../secret"}), "points outside the zip"),
    "link bomb": (
        lambda: with_files({f"a/{n}": "" for n in range(1000)} | {link(f"{APP}/{n}"): "../../a" for n in range(900)}),
        "too many files",
    ),
    "file and folder": (lambda: with_files({f"{APP}/index.html/x": ""}), "both as a file and as a folder"),
    "deep": (lambda: with_files({"a/" * 400 + "x": ""}), "folders deep"),
    "long name": (lambda: with_files({f"{APP}/{'é' * 200}": ""}), "is too long"),
    "huge image": (lambda: with_files({f"{APP}/a.png": png_header(60_000, 60_000)}), "60,000 × 60,000 pixels"),
    "huge meta.json": (lambda: with_files({"r1_1_notes_c4/meta.json": " " * (2 << 20)}), "larger than 1 MB"),
    "nested meta.json": (lambda: with_files({"r1_1_notes_c4/meta.json": "[" * 100_000}), "is not valid JSON"),
    "endless runs": (lambda: many_runs(20_000), "runs; the limit is 200"),
    "endless folders": (lambda: zipped({f"{n}/a/b/c/x": "" for n in range(5000)}), "folders belong to no run"),
    "no run": (lambda: zipped({"holiday/photo.txt": ""}), "No run was found in the zip, which holds holiday"),
    "unknown task": (lambda: zipped(run_files("9_shop")), "names an unknown task, “9_shop”. This site has 1_notes"),
    "unknown condition": (lambda: zipped({"1_notes_c5/workspace/index.html": ""}), "unknown condition, “c5”"),
    "no task": (lambda: zipped({"mine/workspace/index.html": ""}), "mine does not say which task"),
    "no app": (lambda: zipped(run_files("1_notes", page=None)), f"No app was found in {APP}. Expected a Compose"),
    "privileged service": (
        lambda: zipped(
            run_files("1_notes", page=None) | {f"{APP}/compose.yaml": "services: {web: {privileged: true}}"}
        ),
        "service “web”, privileged",
    ),
    "two models": (lambda: with_files(run_files("2_timer", model="Other")), "several models"),
}
