"""The programs in docs/recipes.md do what the page says of them."""

import warnings

import pytest
from gymnasium.utils.env_checker import check_env

from tests.manual import Page
from verides.native.simulator import Simulator


@pytest.fixture(scope="module")
def gym():
    return Page("recipes.md", "A Gymnasium environment").module


def episode(env, seed, policy):
    observation, _ = env.reset(seed=seed)
    steps = []
    while not (steps and any(steps[-1][2:])):
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        assert observation in env.observation_space
        steps.append((tuple(observation), reward, terminated, truncated))
    return steps


def up_to_two(observation):
    return int(observation[1] < 2)


def test_gymnasium_s_own_checker_has_no_complaint(gym):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.Admission(), skip_render_check=True)


def test_a_seed_and_the_actions_fix_an_episode(gym):
    env = gym.Admission()
    first, unseeded = episode(env, 1, up_to_two), episode(env, None, up_to_two)
    assert first == episode(env, 1, up_to_two) == episode(gym.Admission(), 1, up_to_two)
    assert unseeded != first != episode(env, 2, up_to_two)


def test_a_time_limit_is_told_from_the_end_of_the_day(gym):
    whole = episode(gym.Admission(), 1, up_to_two)
    assert len(whole) == gym.CALLS
    assert (whole[-1][0], *whole[-1][2:]) == ((0, 0), True, False)
    short = gym.Admission(time_limit=5)
    assert episode(short, 1, up_to_two)[-1][2:] == (False, True)
    assert short.sim.time == 5


def test_the_rewards_are_fees_less_time_inside(gym):
    env = gym.Admission()
    assert {reward for _, reward, *_ in episode(env, 1, lambda observation: 0)} == {0}
    # Someone admitted to an empty desk earns 3 and stays 1.2 on average, with that deviation.
    earned = served = 0
    for seed in range(30):
        earned += sum(step[1] for step in episode(env, seed, lambda seen: int(seen[1] == 0)))
        served += env.sim.measures()["served"].total
    assert earned / served == pytest.approx(3 - 1.2, abs=4 * 1.2 / served**0.5)


@pytest.fixture(scope="module")
def cost():
    return Page("recipes.md", "A SciPy optimiser").module.cost


def test_the_evaluations_follow_theory_and_share_their_machine_code(cost, monkeypatch):
    """The second design shows which numbers vary."""
    compiled, make = [], Simulator.__init__
    monkeypatch.setattr(Simulator, "__init__", lambda *given: compiled.append(1) or make(*given))
    for rate in (2.5, 3.0, 3.5, 4.0, 5.0):
        assert cost(rate, seed=1) == pytest.approx(rate + 4 / (rate - 1), abs=0.05)
    assert len(compiled) <= 2


def test_common_random_numbers_give_the_slope_from_a_tiny_step(cost):
    """With independent runs, the noise in this quotient would be in the hundreds."""
    assert (cost(2.0001) - cost(2.0)) / 0.0001 == pytest.approx(1 - 4 / (2 - 1) ** 2, abs=0.2)
