import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keenlens.features.views import Window, turned_views
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session


@given(st.integers(120, 400), st.integers(120, 400), st.floats(0, 1), st.floats(0, 1))
def test_a_zoom_finds_the_coloured_patch_and_its_map_points_back_at_it(height, width, down, across):
    graph = Graph()
    window = Window(graph, 32, zoom=2.5)
    redness = graph.op("Sub", 200.0, graph.op("ReduceMin", window.pixels, [0, 1], keepdims=0))
    graph.output("map", window.on_whole_picture(redness), np.float16, None)
    picture, top, left = (
        np.full((height, width, 3), 200, np.uint8),
        int(down * (height - 24)),
        int(across * (width - 24)),
    )
    picture[top : top + 24, left : left + 24] = (200, 0, 0)
    heat = Session(graph.proto).run(picture)["map"]
    found = np.argwhere(heat > 100).mean(0) / (len(heat) - 1)
    assert np.abs(found - [(top + 12) / height, (left + 12) / width]).max() < 0.08


def test_eight_views_are_every_way_up():
    graph, square = Graph(), np.arange(9, dtype=np.float32).reshape(3, 3)
    views = turned_views(graph, graph.input("pixels", np.float32, [1, 1, 3, 3]), 8)
    graph.output("views", graph.op("Concat", *views, axis=0), np.float32, None)
    found = {view.tobytes() for view in Session(graph.proto).run(square[None, None])["views"]}
    assert found == {np.rot90(side, turns).tobytes() for side in (square, square.T) for turns in range(4)}
