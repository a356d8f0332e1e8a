import io
import tarfile
import zipfile

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.agents import packing
from benchmark.agents.unpacking import stays_inside, unpack
from benchmark.faults import PlatformFault


def tar_of(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, kind, target in members:
            entry = tarfile.TarInfo(f"workspace/{name}")
            entry.type, entry.linkname, entry.mode, entry.size = kind, target, 0o6777, int(kind == tarfile.REGTYPE)
            archive.addfile(entry, io.BytesIO(b"x"))
    data.seek(0)
    return data


def test_files_and_inner_links_come_out_and_go_into_the_zip(tmp_path):
    members = [
        (".env.example", tarfile.REGTYPE, ""),
        (".env", tarfile.SYMTYPE, ".env.example"),
        ("same", tarfile.LNKTYPE, "workspace/.env.example"),
        ("outside", tarfile.SYMTYPE, "../mine"),
        ("pipe", tarfile.FIFOTYPE, ""),
        ("web/node_modules/left/index.js", tarfile.REGTYPE, ""),
    ]
    (workspace := tmp_path / "workspace").mkdir()
    unpack(tar_of(members), workspace)
    assert sorted(file.name for file in workspace.iterdir()) == [".env", ".env.example", "same"]
    assert (workspace / "same").stat().st_mode & 0o7777 == 0o755

    (workspace / "made-on-the-host").symlink_to(tmp_path)
    packing.write_zip(tmp_path, packing.files_under(workspace), tmp_path / "runs.zip")
    with zipfile.ZipFile(tmp_path / "runs.zip") as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b".env.example", b"x", b"x"]


paths = st.lists(st.sampled_from(["a", "b", "..", "mine"]), min_size=1, max_size=3).map("/".join)
kinds = st.sampled_from([tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(paths, kinds, paths), max_size=6))
def test_nothing_lands_or_leads_outside(tmp_path_factory, members):
    top = tmp_path_factory.mktemp("top")
    (workspace := top / "workspace").mkdir()
    (top / "mine").write_text("mine")
    try:
        unpack(tar_of(members), workspace)
    except PlatformFault as fault:
        assert "could not be copied" in str(fault)
    assert sorted(file.name for file in top.iterdir()) == ["mine", "workspace"]
    assert (top / "mine").read_text() == "mine" and (top / "mine").stat().st_nlink == 1
    assert all(stays_inside(file, workspace) for file in workspace.rglob("*"))
