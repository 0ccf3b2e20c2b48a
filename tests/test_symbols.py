"""The noise formulas on sympy's symbols, against Bayes' rule worked from a joint law."""

import numpy as np
import sympy

from fairnoise.simulator import CCNoise, MatrixNoise, MCNoise
from fairnoise.simulator.noise.known import response_rates
from fairnoise.simulator.noise.unmixing import two_group_scale

alpha, beta, rate, plus, minus, share, p1, p0 = sympy.symbols(
    "alpha beta rate plus minus share p1 p0", positive=True
)
MC, FLIPS = MCNoise(alpha, beta, rate), CCNoise(plus, minus)
# P(Ã=j, A=a), indexed [j, a].
MC_JOINT = np.array([[1 - beta, beta], [alpha, 1 - alpha]]) * [[1 - rate], [rate]]
FLIP_JOINT = np.array([[1 - minus, plus], [minus, 1 - plus]]) * [1 - share, share]


def same(found, expected):
    differences = np.asarray(found, dtype=object) - np.asarray(expected, dtype=object)
    return all(sympy.factor(sympy.together(each)) == 0 for each in np.ravel(differences))


def given_observed(joint):
    return joint / joint.sum(axis=1, keepdims=True)


def test_the_scale_is_the_factor_on_a_gap():
    noisy0, noisy1 = given_observed(MC_JOINT) @ [p0, p1]
    assert same(MC.scale * (p1 - p0), noisy1 - noisy0)
    assert not same(MC.scale, 1 - alpha)


def test_noise_within_a_label():
    joint, within = MC_JOINT * [p0, p1], MC.given_label(p1, p0)
    assert same(within.mixing, given_observed(joint))
    assert same(within.noisy_rate, joint[1].sum() / joint.sum())


def test_flips_as_contamination_and_back():
    mixture = FLIPS.to_mc(share)
    assert same(mixture.mixing, given_observed(FLIP_JOINT))
    assert same(FLIPS.base_rate(FLIP_JOINT[1].sum()), share)
    assert same(mixture.to_ccn().flip, FLIPS.flip)
    assert same(MC.to_ccn().flip.T, MC_JOINT / MC_JOINT.sum(axis=0))


def test_unmixing_inverts_the_mixing_within_a_label():
    for noise, joint in ((MC, MC_JOINT), (FLIPS, FLIP_JOINT)):
        inside = joint * [p0, p1]
        part, mixing = noise.unmixing(inside.sum(axis=1), joint.sum(axis=1)), given_observed(inside)
        assert same(part.weights @ mixing, np.eye(2, dtype=int))
        assert same(two_group_scale(part.forward, *part.shares), mixing[1, 1] - mixing[0, 1])


def test_randomised_response_among_three_groups():
    odds = sympy.Symbol("odds", positive=True)
    kept, moved = response_rates(odds, 3)
    assert same([kept + 2 * moved, moved / kept], [1, odds])
    flip, shares = np.where(np.eye(3), kept, moved), [p0, p1, 1 - p0 - p1]
    noise, joint = MatrixNoise(flip), flip.T * shares
    assert same(noise.mixing(shares), given_observed(joint))
    weights = noise.unmixing(joint.sum(axis=1), joint.sum(axis=1)).weights
    assert same(weights @ given_observed(joint), np.eye(3, dtype=int))
