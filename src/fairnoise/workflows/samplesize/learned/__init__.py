"""The rows that a learned classifier needs, by simulation."""

from .run import run_learned

__all__ = ["run_learned"]
