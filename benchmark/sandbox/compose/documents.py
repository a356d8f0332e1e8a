"""Reads one Compose file into lists, mappings, texts and None, with its variables filled in."""

from collections.abc import Mapping
from typing import Any

import yaml

from benchmark.faults import AppFault
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.project import Refused
from benchmark.sandbox.compose.variables import interpolate

NULLS = ("", "~", "null", "Null", "NULL")
NODE_COST = 20
MOST_NESTING = 30


def read_document(path: str, variables: Mapping[str, str], files: WorkspaceFiles) -> dict[str, Any]:
    """Scalars stay as they were written. PyYAML's own types are YAML 1.1's, where `no` is false and 22:22 is 1342."""

    def value_of(node: yaml.Node) -> Any:
        files.spend(NODE_COST)
        if node.tag.startswith("!"):
            raise Refused(f"the tag {node.tag[:40]} is not supported")
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item) for item in node.value]
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in NULLS else interpolate(node.value, variables, files)
        merged: dict[str, Any] = {}
        own = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise AppFault(f"line {key.start_mark.line + 1} has a key that is not a name")
            files.spend(len(key.value))
            if key.value != "<<":
                own[key.value] = value_of(item)
                continue
            for base in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                if not isinstance(base, yaml.MappingNode):
                    raise AppFault(f"line {key.start_mark.line + 1} merges something that is not a mapping")
                merged = value_of(base) | merged
        return merged | own

    try:
        top = yaml.compose(_unless_too_deep(files.text(path)), yaml.CBaseLoader)
    except yaml.YAMLError as error:
        where = getattr(error, "problem_mark", None)
        cause = f"line {where.line + 1}: {getattr(error, 'problem', '')}" if where else str(error).partition("\n")[0]
        raise AppFault(f"it is not valid YAML ({cause})") from error
    if not isinstance(top, yaml.MappingNode):
        raise AppFault("it defines no services")
    document: dict[str, Any] = value_of(top)
    return document


def _unless_too_deep(text: str) -> str:
    """libyaml's composer recurses in C, where running out of stack ends the process."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MOST_NESTING:
            raise Refused(f"it is nested more than {MOST_NESTING} deep")
    return text
