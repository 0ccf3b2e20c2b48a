"""Breaking a figure's text into lines."""

import re
from collections.abc import Callable

from fairnoise.reports.choices import MATH, chosen


def one_line(text: str) -> str:
    """Text without the breaks that wrapping gave it."""
    return " ".join(text.replace("_\n", "_").split())


def wrap(text: str, room: float, length: Callable[[str], float] = len) -> str:
    """Lines whose `length` is within `room`. A formula, or a setting such as n = 5, stays whole."""
    text = one_line(text)
    if length(text) <= room:
        return text
    if chosen().tex:
        text = MATH.sub(lambda formula: formula[0].replace(" ", "\0"), text)
    words = [w.replace("\0", " ") for w in re.sub(r" ([=*])( |$)", "\0\\1\0", text).split(" ")]
    lines: list[str] = []
    for word in map(str.strip, words):
        is_long_name = length(word) > room and "$" not in word
        pieces = re.split(r"(?<=_)(?=.)", word) if is_long_name else [word]
        for position, piece in enumerate(pieces):
            joint = "" if position else " "
            if lines and length(lines[-1] + joint + piece) <= room:
                lines[-1] += joint + piece
            else:
                lines.append(piece)
    return "\n".join(lines)
