from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_agent.domain.errors import InputError
from edge_agent.rules.schedule import Schedule
from edge_agent.setup.hours import closed_schedule

DAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905
MONDAY = datetime.fromisoformat("2027-01-04")
half_hours = st.integers(0, 47).map(lambda n: f"{n // 2:02}:{n % 2 * 30:02}")


@pytest.mark.parametrize(
    "typed",
    ["mon-fri 09:00-17:30", "Mon - Fri: 9am - 5:30PM", "monday to friday 9.00\N{EN DASH}17.30"],
)
def test_an_office_is_armed_overnight_and_all_weekend(typed):
    assert closed_schedule(typed) == [
        "mon-thu 17:30-09:00",
        "fri 17:30-24:00",
        "sat,sun",
        "mon 00:00-09:00",
    ]


def test_hours_after_a_comma_belong_to_the_same_days():
    assert closed_schedule("sat 9-12, 13-17") == closed_schedule("sat 9-12; sat 1pm-5pm")


@pytest.mark.parametrize("typed", ["", " ", "daily"])
def test_no_hours_or_never_closed_leaves_arming_to_the_owner(typed):
    assert closed_schedule(typed) == []


@pytest.mark.parametrize(
    "typed", ["mon-fri 9-5", "mon 9:00-5:00", "sat 1-5pm", "noday 9-17", "mon 9-25", "mon 13pm-2am"]
)
def test_hours_that_could_leave_the_night_unguarded_are_refused(typed):
    with pytest.raises(InputError, match="opening hours"):
        closed_schedule(typed)


@given(st.lists(st.tuples(st.sampled_from(DAYS), half_hours, half_hours), min_size=1, max_size=4))
def test_it_is_armed_exactly_when_closed(periods):
    windows = [f"{d} {a}-{b}" for d, a, b in periods if a < b or b < "10"] or ["sun"]
    opening, armed = Schedule(windows), Schedule(closed_schedule("; ".join(windows)))
    for step in range(7 * 48):
        moment = MONDAY + step * timedelta(minutes=30)
        assert armed.is_on(moment) != opening.is_on(moment)
