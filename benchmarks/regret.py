"""Simulated regret beside its bounds, and what the simulations cost.

python benchmarks/regret.py [table] [controls] [short] [horizons] [scaling] [seeds]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from theory import (
    Bandit,
    Report,
    bernoulli,
    coins,
    freedman,
    hoeffding,
    max_index,
    regret_bound,
    save,
    simulate,
    ucb1,
)
from theory.experiments import Study, verify

ALPHA = Path(sys.executable).with_name("alpha")
SHARED = 0.25


def perfect(shared):
    return shared


def flipping(rng, means, runs):
    """The shared part keeps its sign for about a hundred rounds."""
    shared = rng.choice([-SHARED, SHARED], (runs, 1))
    for scores, _ in coins(0.05)(rng, means, runs):
        shared = np.where(rng.random((runs, 1)) < 0.01, -shared, shared)
        yield scores + shared, shared


def regret(*arguments):
    final = simulate(*arguments).final
    return f"{final.value:.2f} ± {final.high - final.value:.2f}".rjust(15)


def table():
    """The residual index is told b = 1, which is loose, and then b = s, which is exact."""
    print(" K       T     s           UCB1      Hoeffding          b = 1  bound          b = s  bound")
    for arms, horizon, s in ((5, 10**4, 0.05), (5, 10**4, 0.2), (10, 10**4, 0.1), (5, 10**5, 0.05)):
        bandit, rewards = Bandit(gaps=(0.1,) * (arms - 1), horizon=horizon), coins(s, SHARED)
        row = (
            f"{arms:2} {horizon:7,} {s:5}{regret(bandit, rewards, ucb1)}{regret(bandit, rewards, hoeffding)}"
        )
        for reach in (1, s):
            bound = regret_bound(bandit.gaps, horizon, s**2, reach)
            row += f"{regret(bandit, rewards, freedman(s**2, reach), perfect)} {bound:6.0f}"
        print(row, flush=True)


def controls():
    """At K = 5, T = 100,000, s = 0.05 and b = 1, where the bound is 142."""
    bandit, index, bias = Bandit(horizon=10**5), freedman(0.05**2, 1), np.array([0, 0, 0, 0, 0.15])
    rewards, drifting = coins(0.05, SHARED), flipping
    print("plain mean, drift        ", regret(bandit, drifting, index))
    print("residuals, the same drift", regret(bandit, drifting, index, perfect))
    print("biased predictor         ", regret(bandit, rewards, index, lambda shared: shared + bias))
    print("max, Bernoulli, c = 0.1  ", regret(bandit, bernoulli, max_index()))
    print("max, Bernoulli, c = 1.41 ", regret(bandit, bernoulli, max_index(1.41)))


def short():
    """Twenty rounds, as in the search. Pulling the arms in turn costs 1.6, and no rule less than 0.4."""
    bandit = Bandit(horizon=20, runs=10_000)
    print("    s           UCB1      Hoeffding       residual  max, residual       max, raw  bound")
    for s in (0.02, 0.1):
        rewards = coins(s, SHARED)
        rules = (ucb1,), (hoeffding,), (freedman(s**2, s), perfect), (max_index(), perfect), (max_index(),)
        row = "".join(regret(bandit, rewards, *rule) for rule in rules)
        print(f"{s:5}{row} {regret_bound(bandit.gaps, 20, s**2, s):6.1f}")


def horizons():
    """The ratio to standard UCT up to T = 400,000, as `alpha regret --horizon 400000` plots it."""
    study, out = Study(Bandit(horizon=400_000), variance=0.01), Path("runs/regret-horizons")
    report = Report.of(study.bandit, study.variance, study.noise, list(study.ratio_by_horizon()))
    for point in report.points:
        value, low, high = point.measured.value, point.measured.low, point.measured.high
        series = "ratio" if point.panel == "ratio by T" else point.series
        print(f"{series:15} {point.x:7,.0f} {value:8.4g} ({low:.4g} to {high:.4g})")
    save(report, out)
    print(f"Saved in {out}")


def scaling():
    """CPU seconds of the simulations and of the whole command, at two horizons."""
    print("      T  simulations  command  peak MB")
    costs = []
    for horizon in (10**4, 10**5):
        with tempfile.TemporaryDirectory() as out:
            command = [ALPHA, "regret", f"--horizon={horizon}", "--out", out]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        started = time.process_time()
        verify(Study(Bandit(horizon=horizon), variance=0.01))
        costs.append((time.process_time() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
        print("{:7,} {:12.1f} {:8.1f} {:8.0f}".format(horizon, *costs[-1]), flush=True)
    print("  ratio {:12.1f} {:8.1f} {:8.2f}".format(*np.divide(costs[1], costs[0])))


def seeds():
    """The default checks on twenty other seeds."""
    reports = [verify(Study(Bandit(seed=seed), variance=0.01)) for seed in range(1, 21)]
    for checks in zip(*(report.checks for report in reports), strict=True):
        right = sum(check.holds == check.should_hold for check in checks)
        low, high = min(c.measured.low for c in checks), max(c.measured.high for c in checks)
        print(f"{checks[0].name:30} {right} of {len(checks)} as expected; {low:.4g} to {high:.4g}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, controls, short, horizons, scaling, seeds)}
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()
