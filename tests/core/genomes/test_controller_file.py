import gzip
import json
import pickle
from pathlib import Path

import neat.export
import pytest

from neatscope import NeatscopeError, load_controller
from neatscope.genomes.controller_file import check_runnable, controller_json, lacks_dead_links, load_with_metadata
from neatscope.genomes.neat_adapter import reference_network
from neatscope.genomes.packing import pack, unpack
from support import CONTROLLERS, random_network

SAMPLE = CONTROLLERS / "lander" / "lander-01.json"


def numbers(network):
    return network.wiring, network.weights.tolist(), network.biases.tolist(), network.responses.tolist()


@pytest.mark.parametrize("recurrent", [False, True])
def test_any_network_survives_a_file_and_packing_exactly(recurrent):
    for seed in range(60):
        network = random_network(seed, recurrent=recurrent)
        Path("net.json").write_text(text := controller_json(network))
        assert neat.export.json_format.validate_json(json.loads(text))
        assert numbers(load_controller("net.json")) == numbers(unpack(pack(network))) == numbers(network)


@pytest.mark.parametrize("recurrent", [False, True])
def test_neat_python_s_own_export_loads_and_behaves_the_same(recurrent):
    for seed in range(40):
        theirs = reference_network(random_network(seed, recurrent=recurrent, activations=("tanh", "relu", "clamped")))
        neat.export.export_network_json(theirs, "theirs.json")
        ours = reference_network(load_controller("theirs.json"))
        for step in range(3):
            assert ours.activate([0.1 * step] * 6) == theirs.activate([0.1 * step] * 6)


def test_a_file_as_windows_saves_it_reads_the_same():
    Path("net.json").write_text(json.dumps(json.loads(SAMPLE.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert numbers(load_controller("net.json")) == numbers(load_controller(SAMPLE))


@pytest.mark.parametrize(("kind", "name"), [("activation", "os.system"), ("activation", "tanh"), ("aggregation", "l2")])
def test_a_custom_function_is_kept_but_never_run(kind, name):
    document = json.loads(SAMPLE.read_text())
    next(node for node in document["nodes"] if node["type"] == "output")[kind] = {"name": name, "custom": True}
    Path("custom.json").write_text(json.dumps(document))
    network = load_controller("custom.json")
    Path("again.json").write_text(controller_json(network))
    assert numbers(load_controller("again.json")) == numbers(network)
    check_runnable(load_controller(SAMPLE))
    with pytest.raises(NeatscopeError, match=f"{kind} '.*{name}' is custom"):
        check_runnable(network)


def test_only_neat_python_s_export_lacks_dead_links():
    neat.export.export_network_json(reference_network(network := load_controller(SAMPLE)), "theirs.json")
    Path("ours.json").write_text(controller_json(network))
    assert [lacks_dead_links(load_with_metadata(Path(name))[1]) for name in ("theirs.json", "ours.json")] == [
        True,
        False,
    ]


def link(source, target):
    return {"from": source, "to": target, "weight": 1.0, "enabled": True}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d: d["connections"].extend([link(0, 1), link(1, 0)]), "has a cycle"),
        (lambda d: d["connections"].append(link(-1, 999)), "uses node 999"),
        (lambda d: d["connections"].append(link(0, -1)), "leads into an input"),
        (lambda d: d["connections"].append(d["connections"][0]), "listed 2 times"),
        (lambda d: d["connections"][0].update(weight=float("nan")), "connections.0.weight"),
        (lambda d: d["nodes"][-1]["activation"].update(name="tahn"), "did you mean 'tanh'"),
        (lambda d: d.update(network_type="ctrnn"), "network_type"),
        (lambda d: d.update(format_version="2.0"), "format_version"),
        (lambda d: d.pop("topology"), "topology is missing"),
        (lambda d: d.update(nodes=d["nodes"] * 500), "at most 2000"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(spoil, words):
    spoil(document := json.loads(SAMPLE.read_text()))
    Path("bad.json").write_text(json.dumps(document))
    with pytest.raises(NeatscopeError, match=rf"bad\.json: .*{words}"):
        load_controller("bad.json")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"{", "Invalid JSON"),
        (b"[]", "object"),
        ("{}".encode("utf-16"), "save it as UTF-8"),
        (b" " * 20_000_001, "limit of 20 MB"),
        (pickle.dumps([]), "is a pickle; .* neatscope import bad.json"),
        (gzip.compress(pickle.dumps([])), "is a neat-python checkpoint; .* neatscope import"),
        (b"\x08\x0a\x12\x07pytorch", "is an ONNX network; .* neatscope import"),
    ],
    ids=["cut", "list", "utf-16", "huge", "pickle", "checkpoint", "onnx"],
)
def test_other_files_are_refused(content, words):
    Path("bad.json").write_bytes(content)
    with pytest.raises(NeatscopeError, match=words):
        load_controller("bad.json")
