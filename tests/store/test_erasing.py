from edge_agent.domain.time import HOUR, MINUTE
from edge_agent.store import examples
from edge_agent.store.erasing import erase
from tools.rig.records import add_video, alert, pictures, scenery, tube


def test_erasing_takes_a_period_with_its_synopses_and_leaves_no_pixel_of_it(store, write):
    write(*scenery(HOUR), tube(1, HOUR, "weapon"))
    add_video(store, HOUR, 10)
    add_video(store, HOUR, 10, "digest")
    later = add_video(store, 5 * HOUR, 10)
    with store.log:
        store.alerts.add(1, alert(1, HOUR), pictures(), ())
    store.keep(alert(1, HOUR), True)
    examples.save(store.folder, alert(1, HOUR), pictures())

    counts = erase(store, HOUR - MINUTE, HOUR + MINUTE)

    assert counts == {"videos": 2, "tubes": 1, "keyframes": 0, "alerts": 1}
    assert [path.stem for path in (store.folder / "videos").iterdir()] == [later.id]
    everything = b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())
    for jpeg in (pictures().snapshot, pictures().crop, tube(1, 0).samples[0].image):
        assert jpeg[-200:-100] not in everything
