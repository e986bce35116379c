import itertools

import numpy as np
import pytest

from alpha import InputError
from theory import Bandit, bernoulli, coins, simulate, ucb1
from theory.gaps import GapMeter
from theory.rewards import rising

BANDIT = Bandit(gaps=(0.1, 0.3), horizon=300, runs=30)


def process(draw):
    """Rewards from a function of the generator, the means, the shape of the scores and the round."""
    return lambda rng, means, runs: (
        (draw(rng, means, (runs, len(means)), t), None) for t in itertools.count()
    )


def around(move, noise=0.2):
    return process(lambda rng, means, shape, _: move(means) + rng.normal(0, noise, shape))


def wandering(rng, means, runs):
    offsets = np.zeros((runs, len(means)))
    while True:
        offsets += rng.normal(0, 0.05, offsets.shape)
        yield means + offsets, None


CORRECT = {
    "no noise": coins(0),
    "bernoulli": bernoulli,
    "a rise that the arms share": rising(0.1, 0.25, after=20),
    "a steep trend that the arms share": process(
        lambda rng, means, shape, t: rng.normal(means + t, 1, shape)
    ),
    "a random walk for each arm": wandering,
    "another level": around(lambda means: means - 100),
    "heavy tails": process(lambda rng, means, shape, _: means + rng.standard_t(2.1, shape)),
    "rare jackpots": process(lambda rng, means, shape, _: 100.0 * (rng.random(shape) < means / 100)),
    "noise that the runs share": process(
        lambda rng, means, shape, _: np.tile(rng.normal(means), (shape[0], 1))
    ),
    "single precision": process(lambda _, means, shape, __: np.zeros(shape, "f4") + means.astype("f4")),
}


@pytest.mark.parametrize("rewards", CORRECT.values(), ids=CORRECT)
@pytest.mark.parametrize(("gaps", "horizon", "runs"), [((0.1, 0.3), 100, 10), ((1e-6, 1), 20, 200)])
def test_a_correct_process_is_not_refused(rewards, gaps, horizon, runs):
    bandit = Bandit(gaps=gaps, horizon=horizon, runs=runs)
    for seed in range(10):
        meter = GapMeter(bandit)
        for scores, _ in itertools.islice(rewards(np.random.default_rng(seed), bandit.means, runs), horizon):
            meter.add(scores)
        meter.require_stated_gaps()


WRONG = {
    "equal arms": around(lambda _: 0.5),
    "the best arm first": around(lambda means: means[::-1]),
    "halved": around(lambda means: means / 2),
    "one arm is off": around(lambda means: means + np.array([0.05, 0, 0])),
    "reversed halfway": process(
        lambda rng, means, shape, t: rng.normal(means if t < 150 else -means, 0.2, shape)
    ),
}


@pytest.mark.parametrize("rewards", WRONG.values(), ids=WRONG)
def test_a_process_with_other_gaps_is_refused(rewards):
    with pytest.raises(InputError, match="do not differ by the stated gaps"):
        simulate(BANDIT, rewards, ucb1)


def test_the_refusal_gives_the_measured_and_the_stated_gaps():
    with pytest.raises(InputError, match=r"measured 0\.2, 0\.6; stated 0\.1, 0\.3\. .* arm 1's gap is 0\.6 "):
        simulate(BANDIT, around(lambda means: 2 * means, noise=0), ucb1)


def test_a_biased_predictor_is_measured_and_not_refused():
    biased = simulate(BANDIT, coins(0.1), ucb1, lambda _: np.array([0, 0, 0.5]))
    assert biased.final.low > simulate(BANDIT, coins(0.1), ucb1).final.high


def test_scores_may_take_their_shape_from_the_prediction():
    def rewards(_, means, runs):
        return itertools.repeat((means, np.zeros((runs, 1))))

    assert (
        simulate(BANDIT, rewards, ucb1, lambda zeros: zeros).final == simulate(BANDIT, coins(0), ucb1).final
    )
