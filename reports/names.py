"""The names that a reader sees, for the code names that studies and stored rows use."""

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


def readable(name: str) -> str:
    """The short name in words of a built-in method or estimator. Any other name is unchanged.

    >>> readable("cor"), readable("my_method")
    ('Noise ignored', 'my_method')
    """
    return NAMES.get(name, name)
