"""Readable names."""

from fairnoise.benchmarks.methods import audits
from fairnoise.benchmarks.methods.registry import METHODS
from fairnoise.estimators.gaps.evidence import registry as evidence
from fairnoise.estimators.noise.registry import FIELD, MATRIX_FIELD
from fairnoise.reports.names import readable

BUILT_IN = {*METHODS, *audits.NEEDS, *evidence.METHODS, *FIELD, *MATRIX_FIELD}


def test_each_built_in_has_a_short_name_of_its_own():
    names = {readable(name) for name in BUILT_IN}
    assert len(names) == len(BUILT_IN)
    assert not names & BUILT_IN
    assert all(len(name) < 30 and "_" not in name for name in names)
