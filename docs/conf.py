"""Settings of the Sphinx site. Build it with `sphinx-build -W docs build/site`."""

from importlib import metadata

project = "fairnoise"
release = metadata.version("fairnoise")
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "literal"
myst_heading_anchors = 3

autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = "fairnoise"
html_show_copyright = False


def skip_foreign(app, what, name, member, skip, options):
    """Leave out undocumented members, and those that scikit-learn or Python itself provide."""
    owner = getattr(getattr(member, "fget", member), "__module__", None) or ""
    foreign = not owner.startswith("fairnoise") or name.endswith("_request")
    return True if what != "module" and foreign else None


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign)
