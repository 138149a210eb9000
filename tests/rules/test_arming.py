from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from edge_agent.domain.time import from_datetime
from edge_agent.rules.arming import Arming, first_arming, resting_rules, scheduled_arming
from edge_agent.rules.schedule import parse_window
from edge_agent.rules.settings import RulesSettings

LONDON = ZoneInfo("Europe/London")
SHOP = RulesSettings(schedule=("mon-fri 18:00-08:00", "sat,sun"), holidays=(date(2027, 3, 10),))


def at(text):
    return from_datetime(datetime.fromisoformat(f"2027-03-{text}").replace(tzinfo=LONDON))


def after(current, text, trusted=True):
    return scheduled_arming(SHOP, current, at(text), LONDON, trusted=trusted)


@pytest.mark.parametrize(
    ("moment", "armed"),
    [("02 12:00", False), ("02 18:00", True), ("03 07:59", True), ("06 12:00", True)],
)
def test_the_first_state_follows_the_schedule(moment, armed):
    assert first_arming(SHOP, at(moment), LONDON).armed is armed


def test_a_holiday_is_armed_all_day():
    assert after(Arming(True, at("09 18:00"), "schedule"), "10 12:00").armed


def test_a_manual_change_lasts_until_the_next_scheduled_one():
    working_late = Arming(False, at("02 19:00"), "mqtt")
    assert after(working_late, "02 23:00") == working_late
    assert after(working_late, "03 18:00") == Arming(True, at("03 18:00"), "schedule")


def test_the_schedule_follows_the_wall_clock_into_summer_time():
    weekend = Arming(True, at("29 18:00"), "schedule")
    assert after(weekend, "30 07:59").armed
    assert not after(weekend, "30 08:00").armed


def test_an_untrusted_clock_may_arm_but_never_disarms():
    assert after(Arming(True, at("02 18:00"), "schedule"), "03 12:00", trusted=False).armed
    assert after(Arming(False, at("02 08:00"), "schedule"), "02 19:00", trusted=False).armed


def test_a_rule_rests_outside_its_own_hours_unless_the_clock_is_in_doubt():
    rules = RulesSettings(knife={"schedule": ["22:00-06:00"]})
    assert resting_rules(rules, at("02 12:00"), LONDON, trusted=True) == {"knife"}
    assert resting_rules(rules, at("02 23:00"), LONDON, trusted=True) == set()
    assert resting_rules(rules, at("02 12:00"), LONDON, trusted=False) == set()


def test_a_window_may_be_typed_in_many_ways():
    assert parse_window("Monday - Fri 8:00\N{EN DASH}18:00") == parse_window("mon-fri 08:00-18:00")


@pytest.mark.parametrize("text", ["", "weekdays", "mon 25:00-26:00", "mon 6pm-8am"])
def test_a_bad_window_is_refused(text):
    with pytest.raises(ValueError, match="hours"):
        parse_window(text)
