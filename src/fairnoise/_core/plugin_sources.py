"""A user's Python file, with the text of the modules beside it that it imports."""

import ast
import hashlib
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from .errors import InputError

_IMPORTING_CALLS = ("import_module", "__import__")
_ANY_MODULE = "*"


@dataclass(frozen=True)
class Sources:
    """All the code of a user's file, so that it can run where the folder is absent.

    A module here is a top-level name in `folder`: one file, or a package with all of its files.

    Attributes
    ----------
    main : str
        The name of the user's file, without its suffix.
    files : mapping
        For each module, its files' contents by their paths within `folder`.
    imports : mapping
        For each module, the modules of `folder` that it imports.
    """

    folder: str
    main: str
    files: dict[str, dict[str, bytes]]
    imports: dict[str, list[str]]

    @property
    def main_file(self) -> str:
        return next(iter(self.files[self.main]))

    @property
    def text(self) -> str:
        return importlib.util.decode_source(self.files[self.main][self.main_file])

    def reached_from(self, module: str) -> set[str]:
        """The module, and all that it imports directly or through others."""
        found = [module]
        for name in found:
            found += [other for other in self.imports[name] if other not in found]
        return set(found)

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {
            path: hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
            for files in self.files.values()
            for path, content in files.items()
        }

    def digest(self, modules: set[str]) -> str:
        """A digest of these modules' code, whatever the folder and the line endings."""
        paths = sorted(path for module in modules for path in self.files[module])
        return hashlib.sha256(repr([(p, self._digests[p]) for p in paths]).encode()).hexdigest()


def _imported_names(content: bytes) -> Iterator[str]:
    """The top-level names that code imports anywhere, inside functions too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError):  # reported, with its line, if the file is ever run
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
            if any(alias.name in _IMPORTING_CALLS and alias.asname for alias in node.names):
                yield _ANY_MODULE
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if called in _IMPORTING_CALLS:
                name = node.args[0] if node.args else None
                written = isinstance(name, ast.Constant) and isinstance(name.value, str)
                yield ast.literal_eval(name).partition(".")[0] if name and written else _ANY_MODULE


def _is_library(name: str) -> bool:
    if name == "fairnoise" or name in sys.stdlib_module_names:
        return True
    installed = [
        path for path in sys.path if str(path).endswith(("site-packages", "dist-packages"))
    ]
    spec = PathFinder.find_spec(name, installed)
    return spec is not None and spec.has_location


def _found_elsewhere(name: str) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return False
    return spec is not None and spec.has_location


def _module_files(folder: Path, name: str) -> list[Path]:
    """The files of the module `name` in `folder`, in Python's order of preference."""
    package, single = folder / name, folder / f"{name}.py"
    if not name.isidentifier() or not (package.is_dir() or single.is_file()) or _is_library(name):
        return []
    if not (package / "__init__.py").is_file():
        if single.is_file():
            return [single]
        if _found_elsewhere(name):
            return []
    return [
        path
        for path in sorted(package.rglob("*.py"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(package).parts)
    ]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_sources(path: Path) -> Sources:
    """A Python file and the neighbours that it imports. A library's name is never a neighbour's.

    A module that imports by a computed name may reach any neighbour, so then all are read.
    """
    path = path.resolve()
    folder, content = path.parent, _read(path)
    try:
        importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"{path} is not a Python source file: {error}") from None
    importable = _module_files(folder, path.stem) == [path]
    main = path.stem if importable else f"{path.stem}-main"
    files = {main: {path.name: content}}
    imports: dict[str, list[str]] = {}
    while waiting := files.keys() - imports.keys():
        module = min(waiting)
        names = {name for text in files[module].values() for name in _imported_names(text)}
        if _ANY_MODULE in names:
            names |= {file.stem for file in folder.glob("*.py")}
            names |= {file.parent.name for file in folder.glob("*/*.py")}
        for name in names - files.keys():
            if found := _module_files(folder, name):
                files[name] = {file.relative_to(folder).as_posix(): _read(file) for file in found}
        imports[module] = sorted(names & files.keys())
    return Sources(str(folder), main, files, imports)
