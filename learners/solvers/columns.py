"""Several gaps: column generation against a small linear program."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linprog

from fairnoise._core.checks import Floats

from .frontier import Oracle
from .problem import Problem
from .rules import CONSTANTS, Mixture

IMPROVEMENT = 1e-4  # the least fall in the Lagrangian for which a new rule is worth a round
SMOOTHING = 0.5  # the multipliers move this far to the program's, which otherwise swing widely
PATIENCE = 3
ROUNDS, ROUNDS_PER_MEAN = 10, 8


def _best_mixture(errors: Floats, limited: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    result = linprog(
        errors,
        A_ub=limited.T,
        b_ub=bounds,
        A_eq=np.ones((1, len(errors))),
        b_eq=[1.0],
        method="highs-ds",
        options={"presolve": False, "primal_feasibility_tolerance": 1e-10},
    )
    if not result.success:
        raise RuntimeError(f"the linear program over the rules failed: {result.message}")
    return result.x.clip(0), -result.ineqlin.marginals


class ColumnGeneration:
    """Solves each τ afresh, with a new oracle from `make_oracle`, so that none affects another."""

    keeps_rows = True

    def __init__(self, problem: Problem, make_oracle: Callable[[], Oracle]) -> None:
        self.problem, self.make_oracle = problem, make_oracle

    def solve(self, tau: Floats) -> Mixture:
        problem, oracle = self.problem, self.make_oracle()
        factor, bound = problem.constraint.contrast.linear(tau)
        slopes = problem.n_rows * problem.differences(problem.slopes, factor)
        bounds = np.repeat(bound, slopes.shape[2])
        slopes = slopes.reshape(len(slopes), -1)

        def limited(tallies: Floats) -> Floats:
            return problem.limited(tallies, factor).reshape(len(tallies), -1)

        rules, tallies = list(CONSTANTS), problem.constants()
        weights, duals = _best_mixture(tallies[:, -1], limited(tallies), bounds)
        asked, idle = np.zeros(len(bounds)), 0
        for _ in range(ROUNDS + ROUNDS_PER_MEAN * problem.offset.size):
            found = oracle(slopes @ asked)
            values, errors = limited(found.tallies), found.tallies[:, -1]
            costs = errors + values @ duals
            gain = (tallies[:, -1] + limited(tallies) @ duals).min() - costs.min()
            chosen = {int(costs.argmin()), int((errors + values @ asked).argmin()), len(costs) // 2}
            new = [i for i in sorted(chosen) if problem.varies(found.tallies[i])]
            rules += [found.rule(i) for i in new]
            tallies = np.vstack([tallies, found.tallies[new]])
            weights = np.append(weights, np.zeros(len(new)))
            if gain > 0:
                weights, duals = _best_mixture(tallies[:, -1], limited(tallies), bounds)
            idle = 0 if gain > IMPROVEMENT else idle + 1
            if idle >= PATIENCE or (idle and np.array_equal(asked, duals)):
                break
            asked = duals if idle == PATIENCE - 1 else asked + SMOOTHING * (duals - asked)

        # The program meets its limits only to a tolerance. A fair coin meets them all: mix it in.
        weights /= weights.sum()
        reached, coin = weights @ limited(tallies), limited(tallies[:2]).mean(axis=0)
        over = reached > bounds + 1e-10
        if over.any():
            keep = ((bounds - coin)[over] / (reached - coin)[over]).min()
            weights *= keep
            weights[:2] += (1 - keep) / 2
        used = np.flatnonzero(weights > 1e-15)
        return Mixture([rules[i] for i in used], weights[used], weights @ tallies)
