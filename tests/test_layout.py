"""Each layer imports only from those below it, and no import closes a cycle, not even a lazy one."""

import ast
import graphlib
from pathlib import Path

import fsframe

ROOT = Path(fsframe.__file__).parent
LAYERS = [
    ["__init__", "__main__"],
    ["cli"],
    ["study"],
    ["selector", "measures", "neighborhood", "testing"],
    ["reporting"],
    ["fitting"],
    ["search"],
    ["criteria"],
    ["information"],
    ["estimators", "evaluators"],
    ["stores", "files"],
    ["table", "components"],
    ["base", "compiled"],
]
DEPTHS = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported_by(module):
    """Wherever the statement stands: in a function, or under TYPE_CHECKING."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            found |= {name if (name := f"{node.module}.{each.name}") in FILES else node.module for each in node.names}
    return found & FILES.keys()


def part_of(module):
    return [*module.split("."), "__init__"][1]


def test_the_package_holds_these_parts_and_no_others():
    assert set(map(part_of, FILES)) == set(DEPTHS)


def test_imports_only_go_down():
    links = {(module, other) for module in FILES for other in imported_by(module) if part_of(module) != part_of(other)}
    assert len(links) > 100
    assert [(module, other) for module, other in links if DEPTHS[part_of(other)] <= DEPTHS[part_of(module)]] == []


def test_there_is_no_import_cycle():
    assert len(list(graphlib.TopologicalSorter({each: imported_by(each) for each in FILES}).static_order())) == len(
        FILES
    )
