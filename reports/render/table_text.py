"""A table as cells for the page, as CSV, and as LaTeX."""

import math
import re
import unicodedata
from typing import Any

import pandas as pd

from fairnoise.benchmarks.performance.words import rounded, show, symbol

LATEX_ROWS = 2000
LATEX_ROWS_A_PAGE = 36
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9.]+")
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
_MATH = {
    **{
        letter: f"\\{name.title() if letter.isupper() else name}" for letter, name in _GREEK.items()
    },
    **{"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "≤": r"\leq", "≥": r"\geq"},
    **{"≠": r"\neq", "≈": r"\approx", "→": r"\to", "∞": r"\infty", "√": r"\surd", "′": "'"},
    **{"<": "<", ">": ">", "|": "|", "₊": "_+", "₋": "_-", "²": "^2", "ℓ": r"\ell"},
    **{digit: f"_{value}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_LATEX = {
    **{character: f"${tex}$" for character, tex in _MATH.items()},
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"[": "{[}", "*": "{*}", "`": r"\`{}", '"': r"\texttt{\char34}", "–": "--", "—": "---"},
    **{"…": r"\dots{}", "ß": r"\ss{}", "ø": r"\o{}", "æ": r"\ae{}", "ł": r"\l{}", "’": "'"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True)
)
# \@nodocument is \relax once a document has begun.
_LATEX_START = r"""% Compile this file alone, or \input it into a paper, where it needs no package.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\fairnoiseend{}\else
\documentclass{article}\usepackage[a3paper,landscape,margin=1cm]{geometry}
\begin{document}\def\fairnoiseend{\end{document}}\fi
"""


def has_errors(frame: pd.DataFrame) -> bool:
    return any(_error_column(frame, name) for name in frame.columns)


def _error_column(frame: pd.DataFrame, name: Any) -> str | None:
    candidates = [f"{name}_mcse", *(["mcse"] if name == "value" else [])]
    return next((column for column in candidates if column in frame.columns), None)


def _with_error(value: Any, mcse: Any, limit: Any) -> str:
    """`limit` is the other end of the interval of a share that is 0 or 1."""
    if not pd.isna(limit):
        # Rounded away from the share, so that the interval never closes.
        places = 1 - math.floor(math.log10(abs(limit - value)))
        end = (math.floor if value else math.ceil)(limit * 10**places) / 10**places
        return f"{value:g} ({min(value, end):g} to {max(value, end):g})"
    text, error = rounded(*(float("nan") if pd.isna(v) else float(v) for v in (value, mcse)))
    return f"{text} ({error})" if error else text


def _alone(value: Any) -> str:
    if isinstance(value, float) and not value.is_integer() and len(f"{value:.12g}") > 9:
        value = float(f"{value:.4g}")
    return show(value)


def cells(frame: pd.DataFrame) -> tuple[list[str], list[bool], list[tuple[str, ...]]]:
    """The headings, whether each column holds numbers, and the rows as text."""
    errors = {name: _error_column(frame, name) for name in frame.columns}
    limits = {name: f"{name}_exact_end" for name in frame.columns if errors[name]}
    headings, numeric, columns = [], [], []
    for name, error in errors.items():
        if name not in (*errors.values(), *limits.values()):
            headings.append(symbol(str(name)))
            numeric.append(pd.api.types.is_numeric_dtype(frame[name]))
            values = frame[name].tolist()
            ends = frame.get(limits.get(name, ""), [None] * len(frame))
            columns.append(
                map(_with_error, values, frame[error], ends) if error else map(_alone, values)
            )
    return headings, numeric, list(zip(*columns, strict=True))


def _inert(value: Any) -> Any:
    """Text that a spreadsheet will not run as a formula."""
    risky = isinstance(value, str) and _FORMULA_START.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value


def as_csv(frame: pd.DataFrame) -> bytes:
    """Unrounded numbers, after the byte-order mark by which Excel knows UTF-8."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(_inert)
    text: str = safe.rename(columns=_inert).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig", errors="replace")


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character.isspace() or character.isascii():
        return character if character.isprintable() and character.isascii() else " "
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"


def latex_text(text: str) -> str:
    """Any text in the ASCII that pdflatex reads; a character it has no glyph for shows its code."""
    text = unicodedata.normalize("NFC", text)
    tilded = re.compile(r"\$(\\\w+)\$\{\[\}U\+0303\]")
    return tilded.sub(r"$\\tilde{\1}$", "".join(map(_latex_character, text)))


def as_latex(frame: pd.DataFrame, caption: str) -> bytes:
    """A tabular for each page's worth of rows."""
    headings, numeric, rows = cells(frame[:LATEX_ROWS])

    def line(row: Any) -> str:
        return " & ".join(map(latex_text, row)) + r" \\"

    lines = [_LATEX_START + f"% {latex_text(caption)}"]
    for start in range(0, max(1, len(rows)), LATEX_ROWS_A_PAGE):
        columns = "".join("r" if number else "l" for number in numeric) or "l"
        lines += [r"\par"] * (start > 0) + [rf"\begin{{tabular}}{{{columns}}}", r"\hline"]
        lines += [line(headings), r"\hline", *map(line, rows[start : start + LATEX_ROWS_A_PAGE])]
        lines += [r"\hline", r"\end{tabular}"]
    if len(frame) > LATEX_ROWS:
        lines.append(rf"\par The CSV file has all {len(frame):,} rows.")
    return "\n".join([*lines, r"\fairnoiseend", ""]).encode("ascii")
