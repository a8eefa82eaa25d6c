import io
from xml.etree import ElementTree

import networkx as nx
import numpy as np
from PIL import Image

from neatscope.analysis.controller import Controller
from neatscope.exports.graphs import graphml, png, svg
from neatscope.tasks.task import unknown_task
from support import build

NETWORK = build(2, 2, {(-1, 0): 1.0, (-2, 1): -1.0})


def test_control_characters_in_names_leave_the_files_valid():
    controller = Controller("a\x00<b", NETWORK, unknown_task(["\x1b[2J", "&"], ["\x07", "\ud800"]))
    assert "?[2J" in "".join(ElementTree.fromstring(svg(controller).encode()).itertext())
    graph = nx.parse_graphml(graphml(controller).encode())
    assert (graph.graph["name"], graph.nodes["-1"]["label"]) == ("a?<b", "?[2J")
    assert png(controller).startswith(b"\x89PNG")


def test_a_png_has_each_module_s_colour_and_the_text():
    def pixels(name):
        data = png(Controller(name, NETWORK, unknown_task(2, 2)))
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))

    assert (pixels("one") != pixels("two")).any()
    assert all((pixels("one") == colour).all(axis=2).any() for colour in ((0, 114, 178), (230, 159, 0)))
