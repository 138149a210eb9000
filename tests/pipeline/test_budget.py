from hypothesis import given
from hypothesis import strategies as st

from edge_agent.domain.time import SECOND
from edge_agent.pipeline.budget import WINDOW, Budget


@given(st.lists(st.tuples(st.integers(0, SECOND), st.floats(0.01, 4)), max_size=200))
def test_no_two_seconds_hold_more_than_their_share(requests):
    budget, time, spent = Budget(5), 0, []
    for wait, gmac in requests:
        time += wait
        if budget.allows(time, gmac):
            budget.spend(time, gmac)
            spent.append((time, gmac))
            assert sum(g for t, g in spent if t >= time - WINDOW) <= 10 + 1e-9


def test_a_look_larger_than_the_window_still_gets_its_turn():
    budget = Budget(1)
    budget.spend(0, 5)
    assert not budget.allows(4 * SECOND, 5)
    assert budget.allows(5 * SECOND, 5)
