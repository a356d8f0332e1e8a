"""The files of VISTA's dataset that it takes to run an agent on a task."""

from pathlib import Path

from benchmark.filetree import FileTree
from benchmark.vista.dataset import CONDITION_FOLDERS

VARIANTS = tuple(name for name in CONDITION_FOLDERS if name != "c1")
# For VISTA's own scorer. Every other name starts with a variant.
ANCHORS = "anchors.json"


def prompt_file(variant: str, preload: bool) -> str:
    """The misspelling is the dataset's."""
    return f"agent_system_promt_{variant[:2]}{'_preload' * preload}.md"


def find_materials(task: Path) -> dict[str, Path]:
    """Given a task's folder. Names are like "c4/inputs/description.md", "c3/workspace/…" and "c4/" + `prompt_file`."""
    homes = {variant: home for variant in VARIANTS if (home := task.parent / variant / task.name).is_dir()}
    materials = {ANCHORS: task / f"{task.name}_anchors.json"}
    # A task without conditions has its description and its pages, which is c4.
    for variant, home in (homes or {"c4": task}).items():
        # Listed by kind, not copied whole: the answers may lie beside them.
        inputs = [home / "description.md", *home.glob("pages/[!.]*.png"), *home.glob("pages/[!.]*_structure-only.json")]
        materials |= {f"{variant}/inputs/{file.relative_to(home).as_posix()}": file for file in inputs}
        scaffold = FileTree.of_folder(home / "workspace").paths
        materials |= {f"{variant}/workspace/{path}": home / "workspace" / path for path in scaffold}
        prompts = prompt_file(variant, False), prompt_file(variant, True)
        materials |= {f"{variant}/{name}": task.parent / name for name in prompts}
    return {name: file for name, file in materials.items() if file.is_file()}
