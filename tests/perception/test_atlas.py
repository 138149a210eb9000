from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from edge_agent.domain.geometry import Box
from edge_agent.perception.atlas import Crop, pack

PICTURE = (1280, 720)
CROPS = st.builds(
    lambda x, y, width, height, scale: Crop(Box(x, y, x + width, y + height), scale),
    *(
        st.floats(0, 1200),
        st.floats(0, 700),
        st.floats(4, 600),
        st.floats(4, 600),
        st.floats(0.1, 2),
    ),
)


@given(st.lists(CROPS, min_size=1, max_size=12), st.sampled_from([None, (320, 320)]))
def test_tiles_fit_the_input_never_overlap_and_map_back(crops, fixed):
    atlas = pack(crops, PICTURE, fixed)
    assert atlas.size[0] % 32 == atlas.size[1] % 32 == 0
    assert len(atlas.tiles) == len(crops)
    assert not any(a.place.shared_area(b.place) for a, b in combinations(atlas.tiles, 2))
    for tile in atlas.tiles:
        assert tile.place.clipped(atlas.size) == tile.place
        assert tile.to_picture(tile.place).iou(tile.region) > 0.999
