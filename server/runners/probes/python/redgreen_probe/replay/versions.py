"""Compiles a version into the edits that lead to it from the loaded code. It runs no project code.

Invariant: what an import has computed from a changed name is computed again, or the version is unsupported.
"""

from __future__ import annotations

import ast
import os
from types import CodeType, ModuleType

from ..source import DEFINITIONS, LINE, Place, Source, Unit, keep_free, places, quietly
from ..source import Definition as Node
from ..tree import namespace_of
from ..wire import Message
from .edits import Edit, NewCode, NewDefaults, NewNames, Unsupported
from .files import File, Files, Target
from .outline import IMPORTS, Outline, Statement, first_line, names_read, spelled


class Compiler:
    def __init__(self, files: Files, target: Target, modules: dict[str, ModuleType]) -> None:
        self.files = files
        self.target = target
        self.modules = modules
        self._loaded_codes: dict[Unit, dict[Place, CodeType]] = {}

    def compile(self, changes: list[Message]) -> list[Edit]:
        """Raises `SyntaxError` or `Unsupported`."""
        wanted = {change["file"]: change for change in changes}
        edits: list[Edit] = []
        for name in dict.fromkeys([*wanted, *self.files.changes]):
            if not name.endswith(".py"):
                raise Unsupported
            file = self.files.get(name)
            lines = file.original.lines
            if name in wanted:
                change = wanted[name]
                lines = [*lines[: change["first"] - 1], *LINE.findall(change["text"]), *lines[change["last"] :]]
            if lines != file.loaded.lines:
                within = self._within_function(file, lines)
                edits += self._whole_file(file, lines) if within is None else within
        return edits

    def _within_function(self, file: File, lines: list[str]) -> list[Edit] | None:
        """The usual case, in which the rest of the file need not be parsed again."""
        first, last, new = difference(file.loaded.lines, lines)
        unit = file.loaded.unit_around(first, last)
        if unit is None:
            return None
        text = unit.text(first, last, new)
        try:
            node = unit.only_definition(unit.parse(text))
        except SyntaxError:
            if unit.is_in_body(first, new):
                raise
            return None
        if node is None or node.name != unit.node.name or unit.first != first_line(node):
            return None
        return self._function(file, unit, unit, node, text)

    def _function(self, file: File, old: Unit, new: Unit, node: Node, text: str) -> list[Edit]:
        if dumps(node.decorator_list) != dumps(old.node.decorator_list):
            raise Unsupported
        if old not in self._loaded_codes:
            self._loaded_codes[old] = codes_of(old, old.text(old.last + 1, old.last, []), {})
        loaded = self._loaded_codes[old]
        codes = codes_of(new, text, loaded)
        if old is not self.target.unit:
            check_not_run_by_import(file.outline, {node.name, f".{node.name}"})
        elif self.target.node is not old.node:
            check_same_surroundings(loaded, codes, self.target.node.name)
        edits: list[Edit] = [NewCode(file.definition(old, old.node), loaded, codes)]
        if ast.dump(defaults_of(node)) != ast.dump(defaults_of(old.node)):
            edits.append(new_defaults(file, old, node))
        return edits

    def _whole_file(self, file: File, lines: list[str]) -> list[Edit]:
        source = Source(file.loaded.path, "".join(lines).encode(file.loaded.encoding))
        quietly(source.module, source.path)
        outline = Outline(source)
        added, removed = compare(file.outline.statements, outline.statements)
        edits: list[Edit] = []
        units = {statement: unit_of(file.loaded, statement) for statement in file.outline.statements}
        kept = [statement for statement in file.outline.statements if statement not in removed]
        loaded_units = dict(zip((it for it in outline.statements if it not in added), map(units.get, kept)))
        for statement in list(added):
            new = unit_of(source, statement)
            namesakes = [it for it in removed if (it.scope, it.binds) == (statement.scope, statement.binds)]
            old = units[namesakes[0]] if namesakes else None
            if new and old:
                edits += self._function(file, old, new, new.node, new.text(new.last + 1, new.last, []))
                loaded_units[statement] = old
                added.remove(statement)
                removed.remove(namesakes[0])
        for statement in removed:
            if not statement.only_binds_names or units[statement] is self.target.unit:
                raise Unsupported
            check_bound_once(file.outline, statement)
            edits.append(NewNames(file.name, statement.scope, frozenset(statement.binds), None))
        changed = {name for statement in removed for name in statement.binds}
        return edits + self._rebind(file, outline, loaded_units, added, changed, {file.name})

    def _rebind(
        self,
        file: File,
        outline: Outline,
        units: dict[Statement, Unit | None],
        added: list[Statement],
        changed: set[str],
        visited: set[str],
    ) -> list[Edit]:
        """Runs the added statements, and again those that depend on them or on the `changed` names."""
        edits: list[Edit] = []
        exported: set[str] = set()
        for statement in outline.statements:
            node = statement.node
            unit = units.get(statement)
            if statement not in added and statement.reads.isdisjoint(changed):
                continue
            if unit and isinstance(node, DEFINITIONS):
                if names_read(part for it in node.decorator_list for part in ast.walk(it)) & changed:
                    raise Unsupported
                edits.append(new_defaults(file, unit, node))
            else:
                edits.append(new_names(file, outline, statement))
                changed = changed | statement.binds | {spelled(statement.scope, name) for name in statement.binds}
                exported |= {spelled(statement.scope, name) for name in statement.binds}
        check_not_run_by_import(outline, changed, exempt=added)
        return edits + self._importers(file.name, exported, visited)

    def _importers(self, origin: str, names: set[str], visited: set[str]) -> list[Edit]:
        """Carries new values into the modules that have imported the names, or have read them as attributes."""
        edits: list[Edit] = []
        bare = {name.lstrip(".") for name in names}
        for name, module in self.modules.items():
            if not bare or name in visited or not name.endswith(".py"):
                continue
            file = self.files.get(name)
            members = namespace_of(module)
            if not any(it in members or it.encode() in file.loaded.raw for it in bare):
                continue
            imported: set[str] = set()
            for node in imports_from(file.outline, origin, names):
                aliases = frozenset(alias.asname or alias.name for alias in node.names) & members.keys()
                edits.append(NewNames(name, (), frozenset(aliases), compile_statement(file.loaded, node)))
                imported |= aliases
            # What a module of tests has computed from the names is part of the input.
            if not any(member.startswith(("test", "Test", "@pytest")) for member in members):
                units = {statement: unit_of(file.loaded, statement) for statement in file.outline.statements}
                changed = imported | {f".{it}" for it in bare}
                edits += self._rebind(file, file.outline, units, [], changed, visited | {name})
                edits += self._importers(name, imported, visited | {name})
        return edits


def difference(old: list[str], new: list[str]) -> tuple[int, int, list[str]]:
    """The first and the last line of `old` that differ, and what stands in their place."""
    shorter = min(len(old), len(new))
    start = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    end = next((index for index in range(shorter - start) if old[-1 - index] != new[-1 - index]), shorter - start)
    return start + 1, len(old) - end, new[start : len(new) - end]


def compare(old: list[Statement], new: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The statements that are added, and those that are removed."""
    old_keys = {statement.key for statement in old}
    new_keys = {statement.key for statement in new}
    if [it.key for it in old if it.key in new_keys] != [it.key for it in new if it.key in old_keys]:
        raise Unsupported
    return [it for it in new if it.key not in old_keys], [it for it in old if it.key not in new_keys]


def unit_of(source: Source, statement: Statement) -> Unit | None:
    node = statement.node
    return source.unit_around(node.lineno, node.lineno) if isinstance(node, DEFINITIONS) else None


def dumps(nodes: list[ast.expr]) -> list[str]:
    return [ast.dump(node) for node in nodes]


def codes_of(unit: Unit, text: str | ast.Module, loaded: dict[Place, CodeType]) -> dict[Place, CodeType]:
    """The unit's code and that of its nested functions, none of which has lost a free variable of `loaded`."""
    code = unit.compile(text)
    if code is None:
        raise Unsupported
    codes = places(code)
    lost: dict[str, set[str]] = {}
    for place in codes.keys() & loaded.keys():
        if names := set(loaded[place].co_freevars) - set(codes[place].co_freevars):
            lost.setdefault(codes[place].co_name, set()).update(names)
    if not lost or not isinstance(text, str):
        return codes
    module = unit.parse(text)
    keep_free(module, lost)
    return codes_of(unit, module, {})


def check_same_surroundings(loaded: dict[Place, CodeType], codes: dict[Place, CodeType], name: str) -> None:
    """The functions around a nested one have run by the time that it is called, so a change to them has no effect."""

    def own_part(code: CodeType) -> object:
        return code.co_code, code.co_names, [repr(it) for it in code.co_consts if not isinstance(it, CodeType)]

    inner = [place for place in loaded if place and place[-1][0] == name]
    for outer in {place[:length] for place in inner for length in range(len(place))}:
        if outer not in codes or own_part(codes[outer]) != own_part(loaded[outer]):
            raise Unsupported


def check_not_run_by_import(outline: Outline, names: set[str], exempt: list[Statement] | None = None) -> None:
    for statement in outline.statements:
        if statement not in (exempt or ()) and outline.reached_by(statement) & names:
            raise Unsupported


def check_bound_once(outline: Outline, statement: Statement) -> None:
    for other in outline.statements:
        are_imports = isinstance(statement.node, IMPORTS) and isinstance(other.node, IMPORTS)
        if (
            other is not statement
            and other.scope == statement.scope
            and other.binds & statement.binds
            and not are_imports
        ):
            raise Unsupported


def defaults_of(node: Node) -> ast.Expression:
    keywords = [(arg, default) for arg, default in zip(node.args.kwonlyargs, node.args.kw_defaults) if default]
    mapping = ast.Dict([ast.Constant(arg.arg) for arg, _ in keywords], [default for _, default in keywords])
    return ast.Expression(ast.Tuple([ast.Tuple(node.args.defaults, ast.Load()), mapping], ast.Load()))


def new_defaults(file: File, unit: Unit, node: Node) -> NewDefaults:
    scope = next((statement.scope for statement in file.outline.statements if statement.node is unit.node), ())
    code = compile(ast.fix_missing_locations(defaults_of(node)), file.loaded.path, "eval", dont_inherit=True)
    return NewDefaults(file.definition(unit, unit.node), scope, code)


def new_names(file: File, outline: Outline, statement: Statement) -> NewNames:
    # A decorator, such as that of a data class, may have read the class's attributes.
    if not statement.only_binds_names or any(owner.decorator_list for owner in statement.classes):
        raise Unsupported
    # Outside its class, a statement has neither private names nor `super()`.
    names = statement.binds | names_read(ast.walk(statement.node))
    is_private = any(name.lstrip(".").startswith("__") and not name.endswith("__") for name in names)
    if statement.scope and (is_private or "super" in names):
        raise Unsupported
    check_bound_once(outline, statement)
    code = compile_statement(outline.source, statement.node)
    return NewNames(file.name, statement.scope, frozenset(statement.binds), code)


def compile_statement(source: Source, node: ast.stmt) -> CodeType:
    code = quietly(ast.fix_missing_locations(ast.Module([node], [])), source.path, source.future_flags)
    assert isinstance(code, CodeType)
    return code


def imports_from(outline: Outline, origin: str, names: set[str]) -> list[ast.ImportFrom]:
    """The imports that may take some of `names` from the file `origin`, each cut down to those names."""
    module = os.path.basename(origin.removesuffix(".py").removesuffix("/__init__"))
    found = []
    for node in (node for statement in outline.statements if not statement.scope for node in statement.evaluated):
        if isinstance(node, ast.ImportFrom) and (node.module or module).rpartition(".")[2] == module:
            aliases = [alias for alias in node.names if alias.name in names]
            if node.names[0].name == "*":
                aliases = [ast.alias(name, None) for name in sorted(names) if not name.startswith(".")]
            if aliases:
                found.append(ast.ImportFrom(node.module, aliases, node.level))
    return found
