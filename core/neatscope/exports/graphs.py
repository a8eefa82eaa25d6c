"""A network as GraphML, and as an SVG drawing."""

from html import escape

from neatscope.analysis.anatomy import Anatomy, module_colour, module_label
from neatscope.analysis.controller import Controller
from neatscope.modularity.measures import live_partition
from neatscope.reading import printable

ROW, COLUMN, LABELS, HEADER, RADIUS = 24, 150, 170, 64, 9
DEAD = "#b5b5b5"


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
            graph.add_node(node, label=anatomy.names[node], kind=kind, bias=biases.get(node, 0.0), **modules)
    # Not `weight`, which networkx would use as a strength when it computes Q.
    for link, weight in anatomy.weights.items():
        graph.add_edge(*link, connection_weight=weight, live=link in anatomy.live_edges)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + "\n".join(networkx.generate_graphml(graph)) + "\n"


def svg(controller: Controller) -> str:
    anatomy = Anatomy(controller.network, controller.task)
    span, rows = max(COLUMN * (len(anatomy.columns) - 1), 3 * COLUMN), max(map(len, anatomy.columns))
    width, height = span + 2 * LABELS, HEADER + ROW * (rows + 1)
    places = {node: (LABELS + x * span, HEADER + y * ROW * rows) for node, (x, y) in anatomy.positions().items()}

    def colour(node: int) -> str:
        return module_colour(anatomy.module_of[node]) if node in anatomy.module_of else DEAD

    caption = (
        f"Q {anatomy.partition.q:.3f}, live Q {live_partition(controller.network).q:.3f}. "
        "Letters are modules; dashed links are negative; grey ones do nothing."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="DejaVu Sans, sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="16" y="24" font-size="15" font-weight="bold">{escape(printable(controller.name))}</text>',
        f'<text x="16" y="44" fill="#555">{caption}</text>',
    ]
    strongest = max(map(abs, anatomy.weights.values()), default=0.0) or 1.0
    for (source, target), weight in anatomy.weights.items():
        (x1, y1), (x2, y2) = places[source], places[target]
        bend, lift = ((x2 - x1) / 2, 0.0) if x2 > x1 else (45.0, -30.0)  # A link that points back loops out.
        stroke = colour(source) if (source, target) in anatomy.live_edges else DEAD
        dashes = ' stroke-dasharray="5 3"' * (weight < 0)
        curve = f"M{x1:.0f} {y1:.0f}C{x1 + bend:.0f} {y1 + lift:.0f} {x2 - bend:.0f} {y2 + lift:.0f} {x2:.0f} {y2:.0f}"
        pen = f'stroke="{stroke}" stroke-opacity="0.7" stroke-width="{0.4 + 3 * abs(weight) / strongest:.2f}"{dashes}'
        parts.append(f'<path d="{curve}" fill="none" {pen}/>')
    for node, (x, y) in places.items():
        letter = module_label(anatomy.module_of[node]) if node in anatomy.module_of else ""
        anchor, shift, rise = ("end", -14, 4) if node in anatomy.wiring.inputs else ("start", 14, 4)
        if node in anatomy.wiring.hidden:
            anchor, shift, rise = "start", 10, -7
        name = escape(printable(anatomy.names[node]))
        parts += [
            f'<g opacity="{1 if node in anatomy.live_nodes else 0.45}">',
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{RADIUS}" fill="{colour(node)}"/>',
            f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="middle" font-size="10" fill="white">{letter}</text>',
            f'<text x="{x + shift:.0f}" y="{y + rise:.0f}" text-anchor="{anchor}">{name}</text></g>',
        ]
    return "\n".join([*parts, "</svg>\n"])
