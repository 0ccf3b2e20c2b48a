"""Printing where the output's encoding lacks the symbols, or nobody is reading."""

import codecs
import io
import os
import sys
import unicodedata

import click

_HANDLER = "fairnoise.spell_out"
_SPELLINGS = {
    **{"±": "+/-", "−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~"},
    **{"×": "x", "·": "*", "→": "->", "′": "'", "…": "...", "√": "sqrt", "Ã": "A~"},
}


def _spelling(symbol: str) -> str:
    if "α" <= symbol <= "ω":
        return unicodedata.name(symbol).split()[-1].lower()
    return _SPELLINGS.get(symbol) or symbol.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_spelling, error.object[error.start : error.end])), error.end


def spell_out_symbols() -> None:
    """Have the standard streams write "epsilon" where their encoding has no ε, and so on."""
    codecs.register_error(_HANDLER, _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def echo_if_possible(message: object) -> None:
    """Report on files that are written already. A closed pipe must not make that a failure.

    A script that took it for one would release again, and spend ε twice.
    """
    try:
        click.echo(message)
    except OSError:
        # Python flushes the stream once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
