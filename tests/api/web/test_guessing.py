import pytest

from edge_agent.api.web.guessing import Guesses, visitor


def guesses_in_an_hour(guesses, addresses):
    tried = 0
    for now in range(1, 3601):
        if not guesses.wait(who := f"stranger {now % addresses}", now):
            guesses.note(who, now, right=False)
            tried += 1
    return tried


def test_many_addresses_share_one_allowance_which_spares_a_known_visitor():
    assert guesses_in_an_hour(Guesses(), 1) == 64
    guesses = Guesses()
    guesses.note("owner", 0, right=True)
    assert guesses_in_an_hour(guesses, 5000) == 389
    assert guesses.wait("newcomer", 3600) > 0 == guesses.wait("owner", 3600)


def test_a_right_password_from_the_same_address_earns_no_more_guesses():
    guesses = Guesses()
    for _ in range(5):
        guesses.note("router", 1, right=False)
        guesses.note("router", 1, right=True)
    assert guesses.wait("router", 1) == 60


@pytest.mark.parametrize(
    ("peer", "forwarded", "who"),
    [
        ("192.0.2.1", "192.0.2.9", "192.0.2.1"),
        ("127.0.0.1", "192.0.2.8, 192.0.2.9", "192.0.2.9"),
        ("127.0.0.1", "nonsense", "127.0.0.1"),
        ("2001:db8::7", "", "2001:db8::/64"),
        ("::1", "::ffff:192.0.2.9", "192.0.2.9"),
    ],
)
def test_only_a_local_proxy_is_believed(peer, forwarded, who):
    assert visitor(peer, forwarded) == who
