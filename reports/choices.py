"""What the user chose for a report: methods, columns, labels and a width.

Sections know nothing of these. The choices are in force while a report is drawn, and the shared
functions that name, plot and tabulate read them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from matplotlib.mathtext import MathTextParser

from fairnoise._core.arguments import as_list, check_type
from fairnoise._core.checks import check_number, check_switch
from fairnoise._core.errors import InputError

LEAST_INCHES, MOST_INCHES = 2, 20
MATH = re.compile(r"(?<!\\)\$.+?(?<!\\)\$")


@dataclass(frozen=True)
class Choices:
    """The arguments of `write_report`, and what they are checked against.

    Attributes
    ----------
    stored : tuple of str
        The methods and estimators in the results.
    outputs : tuple of dict
        For each study, the words that describe its outputs.
    colours : dict
        The colours given so far, so that a method has the same one in every figure.
    """

    methods: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    tex: bool = False
    width: float | None = None
    booktabs: bool = False
    stored: tuple[str, ...] = ()
    outputs: tuple[Mapping[str, str], ...] = ()
    colours: dict[str, str] = field(default_factory=dict)

    def column_label(self, name: str) -> str | None:
        """The label of a column or an axis. A name that is also a method's means the method."""
        return None if name in self.stored else self.labels.get(name)

    def split_tex(self, text: str) -> list[str]:
        """The text in pieces, of which every second one is a label in TeX."""
        labels = sorted(self.labels.values(), key=len, reverse=True) if self.tex else []
        patterns = (r"\s+".join(map(re.escape, label.split())) for label in labels)
        # A plain word reads the same in TeX, and could match a part of any other text.
        marked = [p for p, label in zip(patterns, labels, strict=True) if not label.isalnum()]
        return re.split(f"({'|'.join(marked)})", text) if marked else [text]


_CHOSEN: ContextVar[Choices | None] = ContextVar("choices", default=None)


def chosen() -> Choices:
    """The choices in force, or the defaults outside a report."""
    return _CHOSEN.get() or Choices()


@contextmanager
def choosing(choices: Choices) -> Iterator[None]:
    token = _CHOSEN.set(choices)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def _names(argument: str, names: str | Sequence[str] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    listed = as_list(f"`{argument}`", [names] if isinstance(names, str) else names, str, "names")
    if not listed:
        raise InputError(f"`{argument}` names nothing; leave it out to show them all")
    return tuple(dict.fromkeys(listed))


def _check_tex(label: str) -> None:
    """Refuse a label that would stop LaTeX, or that a figure cannot show."""
    bare = re.sub(r"\\[^a-zA-Z]", "", label)
    fault = ""
    if bare.count("$") % 2:
        fault = "a $ has no partner"
    elif bare.count("{") != bare.count("}"):
        fault = "a brace has no partner"
    elif found := re.search(r"[%&#]", bare) or re.search(r"[_^]", MATH.sub("", bare)):
        fault = f"its {found[0]} needs a backslash before it"
    else:
        try:
            for formula in MATH.findall(label):
                MathTextParser("path").parse(formula)
        except ValueError as error:
            fault = f"matplotlib cannot draw it ({str(error).splitlines()[-1]})"
    if fault:
        raise InputError(f"with `tex` the label {label} is read as TeX, and {fault}")


def _labels(labels: Mapping[str, str] | None, tex: bool) -> dict[str, str]:
    expected = "a dict from names to texts"
    checked = {}
    for name, text in check_type(
        "`labels`", {} if labels is None else labels, Mapping, expected
    ).items():
        if not (isinstance(name, str) and isinstance(text, str) and text.strip()):
            raise InputError(f"`labels` needs a name and a text; got {name!r} and {text!r}")
        checked[name] = " ".join(text.split())
        if tex:
            _check_tex(checked[name])
    if tex and not checked:
        raise InputError("`tex` says how to read `labels`, and none is given")
    return checked


def checked_choices(
    *,
    methods: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    tex: bool = False,
    width: float | None = None,
    booktabs: bool = False,
) -> Choices:
    """The choices, if each has the right form. Whether the results have the names comes later."""
    if width is not None:
        width = check_number("`width`", width)
        if not LEAST_INCHES <= width <= MOST_INCHES:
            raise InputError(
                f"`width` is in inches, from {LEAST_INCHES} to {MOST_INCHES}; got {width:g}"
            )
    return Choices(
        methods=_names("methods", methods),
        columns=_names("columns", columns),
        labels=_labels(labels, check_switch("`tex`", tex)),
        tex=tex,
        width=width,
        booktabs=check_switch("`booktabs`", booktabs),
    )
