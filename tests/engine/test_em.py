import numpy as np
import pytest

import chalkwork as cw
from chalkwork.engine.em import Problem, Run, best_run
from chalkwork.engine.leaps import Leaping


class Linkage(Problem):
    """Dempster, Laird and Rubin's example. Its estimate is the positive root of 197 x² − 15 x − 68."""

    scale = 197.0

    def expect(self, x):
        return 125 * np.log(2 + x) + 38 * np.log(1 - x) + 34 * np.log(x), 125 * x / (2 + x)

    def maximize(self, hidden, x):
        return (hidden + 34) / (hidden + 72)


class Creep(Problem):
    """Each step closes a hundredth of the distance to 0."""

    scale = 1.0

    def expect(self, x):
        return -(x**2), None

    def maximize(self, statistics, x):
        return 0.99 * x


class LeapingCreep(Creep, Leaping):
    def position(self, x):
        return np.ravel(x)

    def leap(self, extrapolate, *trail):
        return extrapolate(*map(np.array, trail))


def test_it_reaches_the_known_estimate():
    run = Run(Linkage(), 0.5, 100, 1e-14).climb()
    assert run.converged
    assert run.parameters == pytest.approx(np.roots([197, -15, -68]).max(), abs=1e-7)


def test_with_no_tolerance_it_takes_exactly_max_iter_plain_steps():
    run = Run(LeapingCreep(), 1.0, 50, 0).climb()
    assert (run.iterations, run.converged, run.parameters) == (50, False, pytest.approx(0.99**50))


def test_small_gains_are_not_taken_for_convergence():
    assert -Run(Creep(), 1.0, 10_000, 1e-4).climb().objective <= 1e-4


def test_leaps_shorten_a_slow_climb_and_never_fall():
    run = Run(LeapingCreep(), 1.0, 10_000, 1e-8).climb()
    assert run.converged and run.iterations < 40 and -run.objective <= 1e-8
    assert (np.diff(run.history) >= 0).all()


def test_a_falling_objective_is_an_error():
    class Wrong(Creep):
        def maximize(self, statistics, x):
            return 2 * x

    with pytest.raises(cw.CheckError, match="fell"):
        Run(Wrong(), 1.0, 10, 1e-8).climb()


def test_a_winner_that_collapses_late_gives_way_to_a_sound_run():
    class Spike(Problem):
        scale = 1.0

        def expect(self, x):
            return float(x), None

        def maximize(self, statistics, x):
            return min(x + 1, 100) if x >= 0 else -1

        def collapse(self, x):
            return int(x == 100)

    assert best_run([Run(Spike(), start, 1000, 1e-8) for start in (0, -5)]).parameters == -1
