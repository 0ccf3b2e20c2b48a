"""A figure that works without pyplot."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure


class PaperFigure(Figure):
    """A figure that a notebook shows, and whose files have the fonts that publishers accept."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()
