"""What a host does to a run."""

from verides.kernel.outside import UNTOUCHED


def test_each_kind_of_intervention_keeps_its_first_time_and_its_count():
    noted = UNTOUCHED.noting("a", 1.0).noting("b", 2.0).noting("a", 3.0)
    assert noted.interventions == (("a", 1, 2), ("b", 2, 1))
