"""The manual's examples run, its links lead somewhere, and its reference lists what is exported."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
FOLDERS = "simulator estimators learners theory_checks benchmarks reports".split()
PACKAGES = ["fairnoise", *(f"fairnoise.{folder}" for folder in FOLDERS)]
REFERENCE = {section.split()[0]: section for section in PAGES["reference.md"].split("\n## ")[1:]}
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(name):
    found = BLOCK.findall(PAGES[name])
    return [block for block in found if block[0] != "not run" and "venv" not in block[2]]


@pytest.mark.filterwarnings("ignore::fairnoise.FairnoiseWarning")
@pytest.mark.parametrize("name", sorted(filter(blocks, PAGES)))
def test_examples(name, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FAIRNOISE_DATA", raising=False)
    namespace = {"__name__": "__main__"}
    for note, language, code in blocks(name):
        if note:
            Path(note.removeprefix("file: ")).write_text(code, "utf-8")
        elif language == "python":
            exec(code, namespace)
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "fairnoise"
                cli(*arguments, status=int(line.endswith("# exits 1")))


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    assert name == "README.md" or f"(docs/{name})" in PAGES["README.md"]
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", PAGES[name]):
        assert (folder / target).is_file()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[Path(target).name].lower()


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_exports_the_names_in_the_reference_and_documents_them(package):
    module = importlib.import_module(package)
    exported = {name for name in module.__all__ if f"{package}.{name}" not in PACKAGES}
    assert exported == set(re.findall(r"`(\w+)`", REFERENCE[package]))
    for name in exported:
        assert getattr(module, name).__doc__, name


def test_the_files_that_the_architecture_names_exist():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", PAGES["architecture.md"])
    missing = [
        p for p in paths if not (ROOT / p).exists() and not (ROOT / "src/fairnoise" / p).exists()
    ]
    assert paths
    assert not missing
