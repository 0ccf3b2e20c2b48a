"""The names that a reader sees, for the code names that studies and stored rows use."""

import re

from fairnoise.simulator.measures.registry import MEASURES

from .choices import chosen

METHOD_COLUMNS = ("method", "estimator")

LEARNING_METHODS = {
    "nocor": "True groups",
    "cor": "Noise ignored",
    "cor_scale": "Rescaled τ",
    "cor_scale_est": "Rescaled τ (estimated)",
    "guaranteed": "Guaranteed",
    "guaranteed_est": "Guaranteed (estimated)",
    "guaranteed_validated": "Guaranteed (validated)",
    "cv": "Cross-validated",
    "cv_confidence": "Cross-validated + margin",
    "denoise": "Denoised groups",
    "unconstrained": "Unconstrained",
    "constant": "Constant",
    "matrix_inverse": "Matrix inverse",
    "ratio": "Ratio constraint",
    "robust": "Robust",
    "two_step": "Two-step",
    "post_process": "Post-processed",
    "awasthi": "Awasthi et al.",
    "celis": "Celis et al.",
    "mozannar": "Mozannar et al.",
    "wang_dro": "Wang et al. DRO",
    "wang_soft": "Wang et al. soft",
}
AUDIT_METHODS = {
    "known_noise": "Known noise",
    "estimated_noise": "Estimated noise",
    "two_phase": "Two-phase",
    "validated_only": "Validated rows only",
    "mutual_contamination": "Mutual contamination",
    "threshold": "Thresholded proxy",
    "weighted": "Weighted proxy",
    "linear": "Linear proxy",
    "birdie": "BIRDiE",
    "bounds": "Proxy bounds",
    "readings": "Several readings",
    "readings_local": "Several readings (local)",
    "local": "Local privacy",
    "central": "Central privacy",
}
ESTIMATORS = {
    "auto": "Auto",
    "auto_validated": "Auto (validated)",
    "elkan_noto": "Elkan–Noto e₁",
    "elkan_noto_e3": "Elkan–Noto e₃",
    "liu_tao": "Liu–Tao",
    "menon": "Menon et al.",
    "scott": "Scott",
    "rank_pruning": "Rank Pruning",
    "confident_learning": "Confident learning",
    "km1": "KM1",
    "km2": "KM2",
    "tice": "TIcE",
    "tice_quarters": "TIcE (quarters)",
    "dedpul": "DEDPUL",
    "bbe": "BBE",
    "rempe": "ReMPE",
    "bbse": "BBSE",
    "labelled_subset": "Validated subset",
    "matrix": "Matrix",
    "matrix_anchor_points": "Matrix (anchor points)",
    "matrix_confident_learning": "Matrix (confident learning)",
    "matrix_labelled_subset": "Matrix (validated subset)",
    "matrix_constant": "Matrix (constant)",
}
NAMES = LEARNING_METHODS | AUDIT_METHODS | ESTIMATORS
MEASURE_NAMES = {name: name.replace("_", " ") for name in MEASURES}


# A method with its options, as the sections write it: cor_scale_est (auto), or km1, labelled=50.
_VARIANT = re.compile(r"(.+?)((?: \([^()]*\))*(?:, \w+=[^,]+)*(?: \*)?)")


def readable(name: str) -> str:
    """The short name in words of a built-in method or estimator. Any other name is unchanged.

    While a report is drawn, the user's own label for the name comes first.

    >>> readable("cor"), readable("my_method")
    ('Noise ignored', 'my_method')
    """
    choices = chosen()
    if name in choices.labels:
        return choices.labels[name]
    words = NAMES.get(name, name)
    # A user's own method may be called Robust, and the built-in one must not pass for it.
    return name if words in choices.stored else words


def base_name(variant: str) -> str:
    """A method's name without the options that follow it."""
    found = None if variant in chosen().stored else _VARIANT.fullmatch(variant)
    return found[1] if found else variant


def readable_variant(variant: str) -> str:
    """`readable`, for a name that its options may follow.

    >>> readable_variant("cor_scale_est (menon)")
    'Rescaled τ (estimated) (Menon et al.)'
    """
    if variant in chosen().labels.values():
        return variant
    name = base_name(variant)
    options = re.sub(r"(?<=\()\w+(?=\))", lambda found: readable(found[0]), variant[len(name) :])
    return (
        readable(name) + options if readable(name) != name or name in chosen().stored else variant
    )


def code_name(shown: str) -> str:
    """The inverse of `readable`."""
    stored = chosen().stored
    if shown in stored:
        return shown
    return next((name for name in (*stored, *NAMES) if readable(name) == shown), shown)


def place(variant: object) -> int:
    """Where a method stands among those that were chosen. Any other comes after them."""
    methods, name = chosen().methods, base_name(code_name(str(variant)))
    return methods.index(name) if name in methods else len(methods)
