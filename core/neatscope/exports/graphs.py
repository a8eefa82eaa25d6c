"""A network as GraphML, and as a drawing."""

from html import escape
from importlib.resources import files

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.controller import Controller
from neatscope.exports.colours import GREY, series_colour
from neatscope.genomes.network import Link
from neatscope.modularity.measures import live_partition
from neatscope.reading import printable

# In pixels.
ROW = 24  # from one node to the next in a column
COLUMN = 170
LEAST_SPAN = 450  # from the inputs to the outputs
MARGIN = 170  # on each side, for names
HEADER = 84
RADIUS = 9

SPARSE_LINKS = 150  # with more than this, links are drawn thinner, so that the strong ones show
PNG_ZOOM = 3  # about 300 dots per inch
PNG_SIDE = 6000  # the most pixels

Point = tuple[float, float]


def graphml(controller: Controller) -> str:
    """A directed graph of the enabled connections. `module` is -1 for a node without any."""
    import networkx

    anatomy, wiring = Anatomy(controller.network, controller.task), controller.network.wiring
    live = live_partition(controller.network)
    graph = networkx.DiGraph(name=printable(controller.name), q=anatomy.partition.q, live_q=live.q)
    live_module_of = live.module_of()
    biases = dict(zip(wiring.neurons, controller.network.biases.tolist(), strict=True))
    for kind, nodes in (("input", wiring.inputs), ("hidden", wiring.hidden), ("output", wiring.outputs)):
        for node in nodes:
            modules = {"module": anatomy.module_of.get(node, -1), "live_module": live_module_of.get(node, -1)}
            label = printable(anatomy.names[node])
            graph.add_node(node, label=label, kind=kind, bias=biases.get(node, 0.0), **modules)
    # Not `weight`, which networkx would use as a strength when it computes Q.
    for link, weight in anatomy.weights.items():
        graph.add_edge(*link, connection_weight=weight, live=link in anatomy.live_edges)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + "\n".join(networkx.generate_graphml(graph)) + "\n"


def svg(controller: Controller) -> str:
    return _Drawing(controller).svg()


def png(controller: Controller) -> bytes:
    import resvg_py

    drawing = _Drawing(controller)
    fonts = files("matplotlib") / "mpl-data" / "fonts" / "ttf"  # A server may have none of its own.
    zoom = min(PNG_ZOOM, PNG_SIDE / max(drawing.width, drawing.height))
    return bytes(resvg_py.svg_to_bytes(drawing.svg(), zoom=zoom, skip_system_fonts=True, font_dirs=[str(fonts)]))


class _Drawing:
    def __init__(self, controller: Controller) -> None:
        self._name = controller.name
        self._anatomy = Anatomy(controller.network, controller.task)
        columns = self._anatomy.columns
        span, depth = max(COLUMN * (len(columns) - 1), LEAST_SPAN), ROW * max(map(len, columns))
        self.width, self.height = span + 2 * MARGIN, HEADER + depth + ROW
        self._places: dict[int, Point] = {
            node: (MARGIN + x * span, HEADER + y * depth) for node, (x, y) in self._anatomy.positions().items()
        }

    def svg(self) -> str:
        anatomy, size = self._anatomy, f'width="{self.width}" height="{self.height}"'
        strongest = max(map(abs, anatomy.weights.values()), default=0.0) or 1.0
        weakest_first = sorted(anatomy.weights.items(), key=lambda item: abs(item[1]))
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}" '
            'font-family="DejaVu Sans, sans-serif" font-size="12">',
            f'<rect {size} fill="white"/>',
            f'<text x="16" y="24" font-size="15" font-weight="bold">{escape(printable(self._name))}</text>',
            f'<text x="16" y="44" fill="#555">Q {anatomy.partition.q:.3f}, '
            f"live Q {live_partition(anatomy.network).q:.3f}, {len(anatomy.weights):,} links.</text>",
            '<text x="16" y="62" fill="#555">Letters and colours are modules. '
            "Thick links are strong, dashed ones are negative, and grey ones do nothing.</text>",
            *(self._link(link, weight / strongest) for link, weight in weakest_first),
            *map(self._node, self._places),
        ]
        return "\n".join([*parts, "</svg>\n"])

    def _colour(self, node: int) -> str:
        module = self._anatomy.module_of.get(node)
        return GREY if module is None else series_colour(module)

    def _link(self, link: Link, strength: float) -> str:
        """`strength` is from -1 to 1."""
        (x1, y1), (x2, y2) = (self._places[node] for node in link)
        bend, lift = ((x2 - x1) / 2, 0.0) if x2 > x1 else (45.0, -30.0)  # A link that points back loops out.
        curve = f"M{x1:.0f} {y1:.0f}C{x1 + bend:.0f} {y1 + lift:.0f} {x2 - bend:.0f} {y2 + lift:.0f} {x2:.0f} {y2:.0f}"
        colour = self._colour(link[0]) if link in self._anatomy.live_edges else GREY
        dense = len(self._anatomy.weights) > SPARSE_LINKS
        width = 0.05 + 3 * strength**2 if dense else 0.4 + 3 * abs(strength)
        dashes = ' stroke-dasharray="5 3"' if strength < 0 else ""
        pen = f'stroke="{colour}" stroke-opacity="0.7" stroke-width="{width:.2f}"{dashes}'
        return f'<path d="{curve}" fill="none" {pen}/>'

    def _node(self, node: int) -> str:
        anatomy, (x, y) = self._anatomy, self._places[node]
        letter = module_label(anatomy.module_of[node]) if node in anatomy.module_of else ""
        if node in anatomy.wiring.inputs:
            anchor, shift, drop = "end", -14, 4
        elif node in anatomy.wiring.outputs:
            anchor, shift, drop = "start", 14, 4
        else:
            anchor, shift, drop = "start", 10, -7
        name = escape(printable(anatomy.names[node]))
        return (
            f'<g opacity="{1 if node in anatomy.live_nodes else 0.45}">'
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{RADIUS}" fill="{self._colour(node)}"/>'
            f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="middle" font-size="10" fill="white">{letter}</text>'
            f'<text x="{x + shift:.0f}" y="{y + drop:.0f}" text-anchor="{anchor}">{name}</text></g>'
        )
