import verides as vd


def test_a_loss_that_no_replication_meets_has_no_interval():
    """At load 0.5, M/M/1/40 turns away 0.5^41 / (1 - 0.5^41) of its arrivals, which is not 0."""
    queue = vd.load("M/M/1/40", arrival_rate=0.5, service_rate=1)
    found = vd.run(queue, until=200, reps=5, engine="reference").measures
    assert (found["p_block"].mean, found["p_block"].low, found["p_block"].high) == (0, None, None)
    assert found["W"].low < found["W"].high


def test_a_model_without_chance_keeps_its_exact_zero():
    queue = vd.load("D/D/1", arrival_rate=0.5, service_rate=1)
    wait = vd.run(queue, until=20, reps=3, engine="reference").measures["Wq"]
    assert (wait.low, wait.high) == (0, 0)
