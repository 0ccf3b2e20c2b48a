"""Putting readable names and the user's labels into a figure that is already drawn."""

import re
from collections.abc import Iterator

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from fairnoise.benchmarks.performance.words import symbol
from fairnoise.reports.choices import MATH, chosen
from fairnoise.reports.names import MEASURE_NAMES, base_name, readable_variant

from .basic import AXIS_COLUMNS
from .style import axis_label
from .wrapping import one_line, wrap

_NUMBER = re.compile(r"[−\-+\d.,e%]*")
NAME_LENGTH = 32


def names_on(axis: Axis) -> list[str]:
    """The labels of an axis whose ticks are names. An axis of numbers has none."""
    if not isinstance(axis.get_major_locator(), FixedLocator):
        return []
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return [] if all(_NUMBER.fullmatch(label) for label in labels) else labels


def _axes_of(figure: Figure) -> Iterator[Axis]:
    return (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis))


def _entries(figure: Figure) -> list[Text]:
    """The titles and the entries of the legends."""
    legends = [*figure.legends, *(ax.get_legend() for ax in figure.axes)]
    texts = [text for each in legends if isinstance(each, Legend) for text in each.get_texts()]
    return [*texts, *(ax.title for ax in figure.axes)]


def wording(figure: Figure) -> list[str]:
    """The axis labels, titles and legend entries, each of which a label can replace."""
    texts = [*(axis.label for axis in _axes_of(figure)), *_entries(figure)]
    return [words for text in texts if (words := one_line(text.get_text()))]


def _column_labels() -> dict[str, str]:
    """The label of each column or value that has one, by each way that a figure may spell it."""
    choices, spelled = chosen(), dict(MEASURE_NAMES)
    for name in choices.labels:
        if label := choices.column_label(name):
            words = [outputs[name] for outputs in choices.outputs if name in outputs]
            spelled |= dict.fromkeys([name, symbol(name), axis_label(name), *words], label)
            spelled |= {f"mean of {each}": label for each in words}
    return spelled


def _renamed(text: str, columns: dict[str, str]) -> str:
    """A title, tick or legend entry. It is a name, or a setting such as: adult, τ = 0.1, cor."""
    plain = one_line(text).lstrip("\u200b")
    if base_name(plain) in chosen().stored:
        new = readable_variant(plain)
    elif plain in columns:
        new = columns[plain]
    else:
        parts = []
        for part in plain.split(", "):
            name, equals, value = part.partition(" = ")
            known = part in chosen().stored
            parts.append(
                readable_variant(part) if known else columns.get(name, name) + equals + value
            )
        new = ", ".join(parts)
    if new == plain:
        return text
    return wrap(new, max(map(len, text.split("\n"))) + 2 if "\n" in text else NAME_LENGTH)


def relabel(figure: Figure) -> None:
    """Give methods their readable names, and anything that the user labelled its label."""
    columns = _column_labels()
    for text in _entries(figure):
        text.set_text(_renamed(text.get_text(), columns))
    renamed = set()
    for axis in _axes_of(figure):
        if words := one_line(axis.label.get_text()):
            by_column = chosen().column_label(AXIS_COLUMNS.get(axis) or "")
            axis.label.set_text(columns.get(words) or by_column or axis.label.get_text())
        # Panels that share an axis share its ticks.
        if (names := names_on(axis)) and id(axis.major) not in renamed:
            axis.set_ticks(axis.get_majorticklocs(), [_renamed(name, columns) for name in names])
            renamed.add(id(axis.major))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\u200b" else " " for c in text)


def _as_mathtext(text: str) -> str:
    """Text that has a label in TeX, such that only that label's formulas are mathematics."""
    pieces = chosen().split_tex(text)
    pieces[::2] = [re.sub(r"(?<!\\)\$", r"\\$", piece) for piece in pieces[::2]]
    escape = re.compile(rf"({MATH.pattern})|\\([%&#_{{}}])")
    pieces[1::2] = [escape.sub(lambda found: found[1] or found[2], tex) for tex in pieces[1::2]]
    return "".join(pieces)


def set_mathematics(figure: Figure) -> None:
    """Have dollar signs read as mathematics in the labels that are TeX, and nowhere else."""
    tex = {words for words in wording(figure) if len(chosen().split_tex(words)) > 1}
    ticks = {}
    for axis in _axes_of(figure):
        axis.get_majorticklabels()
        ticks[axis] = names_on(axis)
    for text in figure.findobj(Text):
        words = text.get_text()
        if one_line(words) in tex:
            text.set(text=_as_mathtext(words), parse_math=True)
        elif not words.startswith(r"$\mathdefault"):
            text.set(text=_printable(words), parse_math=text.get_parse_math() and "$" not in words)
    for axis, names in ticks.items():
        if names:
            is_tex = any(len(chosen().split_tex(name)) > 1 for name in names)
            shown = [(_as_mathtext if is_tex else _printable)(name) for name in names]
            axis.set_ticks(axis.get_majorticklocs(), shown, parse_math=is_tex)
