import random
import shutil
from itertools import combinations, pairwise, product
from xml.etree import ElementTree

import pytest

from designer.errors import UsageError
from designer.graph import GraphBuilder, Node
from designer.picture.layout.layered import Planner
from designer.picture.scene import lay_out
from designer.picture.svg import to_svg
from tests.picture.measures import by_dot, collisions, confusions, crossings, lines_of
from tests.picture.shapes import SHAPES, large

SUPPORT = (
    "Start->triage triage->End?is_spam triage->draft draft->review review->draft review->confirm?approved confirm->End "
    "triage->State/topic State/topic->draft draft->State/drafts State/drafts->review"
)

each_shape = pytest.mark.parametrize("graph", SHAPES.values(), ids=list(SHAPES))


def graph_of(edges, loose=()):
    builder = GraphBuilder("g", "decision")
    for edge in edges.split():
        text, _, cond = edge.partition("?")
        builder.add_edge(text, cond or None, cond_label=cond or None)
    for name in loose:
        builder.add_node(Node(name))
    return builder.build()


def random_graph(seed):
    rng = random.Random(seed)
    names = ["Start", *(f"n{i}" for i in range(rng.randint(1, 10))), "End"]
    edges = {f"{rng.choice(names[:i])}->{names[i]}" for i in range(1, len(names))}
    edges |= {f"{rng.choice(names)}->{rng.choice(names)}" for _ in range(4)}
    return graph_of(" ".join(edge + rng.choice(["", "", "?maybe"]) for edge in sorted(edges)), loose=["loose"])


def centres(scene):
    return {name: node.box.centre for name, node in scene.nodes.items()}


@each_shape
def test_a_real_agent_fits_a_page_with_legible_names_in_a_small_file(graph):
    text = to_svg(graph)
    svg = ElementTree.fromstring(text)
    width, height = float(svg.get("width")), float(svg.get("height"))
    scale = width / float(svg.get("viewBox").split()[2])
    assert width <= 900
    assert height <= 700
    assert min(float(name.get("font-size")) for name in svg.iterfind(".//*[@class='name']")) * scale >= 11
    assert len(text.encode()) < 30_000


@each_shape
def test_in_a_real_agent_nothing_collides_and_each_label_is_beside_its_own_edge(graph):
    scene = lay_out(graph)
    assert (collisions(scene), confusions(scene)) == ([], [])


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_edges_cross_no_more_than_in_graphviz():
    ours = sum(crossings(lines_of(lay_out(graph))) for graph in SHAPES.values())
    assert 0 < ours <= sum(crossings(by_dot(graph)[0]) for graph in SHAPES.values())


def test_the_main_path_is_a_straight_line_with_the_state_keys_under_it():
    scene = lay_out(graph_of(SUPPORT), "LR")
    path = [scene.nodes[name].box for name in ("Start", "triage", "draft", "review", "confirm", "End")]
    assert {box.y for box in path} == {0}
    assert all(a.right < b.left for a, b in pairwise(path))
    assert scene.keys["topic"].y == scene.keys["drafts"].y > scene.frame.bottom
    assert path[1].x < scene.keys["topic"].x < path[2].x


def test_top_to_bottom_keeps_boxes_upright():
    across, down = lay_out(graph_of(SUPPORT), "LR"), lay_out(graph_of(SUPPORT), "TB")
    assert {node.box.x for node in down.nodes.values()} == {0}
    assert down.nodes["Start"].box.y < down.nodes["draft"].box.y < down.nodes["End"].box.y
    assert down.nodes["draft"].box[2:] == across.nodes["draft"].box[2:]


def test_the_direction_suits_the_graph_and_the_space_unless_one_is_given():
    short, long = graph_of(SUPPORT), SHAPES["adaptive rag"]
    assert [lay_out(short).direction, lay_out(short, space=(400, 700)).direction] == ["LR", "TB"]
    assert [lay_out(long).direction, lay_out(long, space=(3000, 400)).direction] == ["TB", "LR"]
    assert lay_out(long, "LR").direction == "LR"


def test_an_unknown_direction_is_refused():
    with pytest.raises(UsageError, match="'RL'.*'LR'"):
        lay_out(graph_of(SUPPORT), "RL")


def test_a_long_condition_gets_room_between_its_nodes():
    scene = lay_out(graph_of("Start->a a->End?the_customer_has_been_refunded"))
    label = scene.edges["a", "End"].label_box
    assert scene.nodes["a"].box.right < label.left < label.right < scene.nodes["End"].box.left


@pytest.mark.parametrize("direction", ["LR", "TB"])
def test_in_tangled_graphs_nodes_and_labels_keep_apart_and_edges_miss_the_nodes(direction):
    for seed in range(60):
        assert collisions(lay_out(random_graph(seed), direction)) == [], seed


@pytest.mark.parametrize("tangled", [False, True])
def test_nothing_collides_among_300_nodes(tangled):
    assert collisions(lay_out(large(300, tangled=tangled))) == []


def test_known_positions_are_kept_and_new_things_find_free_places():
    before = lay_out(graph_of(SUPPORT))
    positions = centres(before) | {"gone": (0, 0), "End": (900, 40)}
    keys = {key: box.centre for key, box in before.keys.items()}
    graph = graph_of(SUPPORT + " draft->a a->b c->review b->State/notes", loose=["x", "y"])
    after = lay_out(graph, positions=positions, key_positions=keys, keys=["unbound"], previous=before)
    assert all(centres(after)[name] == positions[name] for name in before.nodes)
    assert after.keys["topic"] == before.keys["topic"]
    assert set(after.keys) == {"topic", "drafts", "notes", "unbound"}
    assert centres(after)["draft"].x < centres(after)["a"].x < centres(after)["b"].x
    assert collisions(after) == []


@each_shape
def test_saving_the_positions_and_opening_them_again_changes_nothing(graph):
    fresh = lay_out(graph)
    assert lay_out(graph, positions=centres(fresh), previous=fresh) == fresh
    assert lay_out(graph, positions=centres(fresh)) == fresh


def test_edges_go_round_a_node_that_is_dragged_onto_them_and_the_others_stay():
    graph = SHAPES["adaptive rag"]
    before = lay_out(graph)
    longest = max(before.edges["refuse", "End"].route.pieces(), key=lambda piece: piece.height)
    after = lay_out(graph, positions=centres(before) | {"rerank": (longest.x - 20, longest.y)}, previous=before)
    assert collisions(after) == []
    assert after.edges["refuse", "End"] != before.edges["refuse", "End"]
    assert after.edges["Start", "guardrail"] == before.edges["Start", "guardrail"]


def test_edges_miss_the_nodes_wherever_they_are_put():
    for seed in range(40):
        graph, cells = random_graph(seed), random.Random(seed).sample(range(25), 25)
        positions = {name: (cell % 5 * 150, cell // 5 * 100) for name, cell in zip(graph.nodes, cells, strict=False)}
        assert collisions(lay_out(graph, positions=positions)) == [], seed


@pytest.mark.parametrize("offset", [(-25, 0), (0, 0), (25, 8)])
def test_an_edge_whose_end_is_dropped_on_a_node_still_goes_round_the_others(offset):
    graph = SHAPES["adaptive rag"]
    before = lay_out(graph)
    for name in graph.nodes.keys() - {"End"}:
        x, y = centres(before)[name]
        after = lay_out(graph, positions=centres(before) | {"End": (x + offset[0], y + offset[1])}, previous=before)
        assert {other for _, other in collisions(after)} <= {name, "End"}, name


def test_edges_share_no_stretch_and_no_end_wherever_a_node_is_dragged():
    graph = SHAPES["adaptive rag"]
    before = lay_out(graph)
    for name, (x, y) in centres(before).items():
        for dx, dy in product((-175, 175), (-52, 2, 50)):
            after = lay_out(graph, positions=centres(before) | {name: (x + dx, y + dy)}, previous=before)
            pieces = [(pair, piece) for pair, edge in after.edges.items() for piece in edge.route.pieces()]
            for (one, a), (other, b) in combinations(pieces, 2):
                assert one == other or (a.width > 0) != (b.width > 0) or not a.grown(3).overlaps(b), (name, dx, dy)


def test_a_node_with_many_keys_wraps_them_to_stay_clear_of_positions_saved_for_smaller_nodes():
    reads = " ".join(f"State/{key}->{node}" for key in ("question", "documents", "feedback") for node in "ab")
    positions = {"Start": (30, 0), "a": (154, 0), "b": (302, 0), "End": (426, 0)}
    scene = lay_out(graph_of(f"Start->a a->b b->End {reads}"), positions=positions)
    assert (centres(scene), collisions(scene)) == (positions, [])
    assert [text.full for line in scene.nodes["a"].face.lines for text in line][1:] == [
        "question",
        "documents",
        "feedback",
    ]


def test_a_new_label_between_close_nodes_is_not_hidden():
    before = lay_out(graph_of("Start->a a->End"))
    after = lay_out(graph_of("Start->a a->End?wants_refund"), positions=centres(before), previous=before)
    assert after.edges["a", "End"].label_box
    assert collisions(after) == []


def test_nodes_added_to_a_blank_graph_line_up_between_start_and_end():
    positions = {}
    for added in ("", "a", "ab", "abc"):
        scene = lay_out(graph_of("", loose=["Start", "End", *added]), positions=positions)
        positions = centres(scene)
    boxes = [scene.nodes[name].box for name in ("Start", *"abc", "End")]
    sides = [side for box in boxes for side in (box.left, box.right)]
    assert sides == sorted(sides)
    assert {box.y for box in boxes} == {0}


def test_an_empty_graph_and_a_very_long_one_are_laid_out():
    assert lay_out(graph_of("")).nodes == {}
    chain = lay_out(graph_of(" ".join(f"n{i}->n{i + 1}" for i in range(2000))), "LR")
    assert {node.box.y for node in chain.nodes.values()} == {0}


def test_bends_describe_the_control_points_relative_to_the_line_between_centres():
    scene = lay_out(graph_of(SUPPORT), "LR")
    route, source, target = scene.edges["triage", "End"].route, centres(scene)["triage"], centres(scene)["End"]
    (weight, distance), control = route.bends(source, target)[1], route.controls()[1]
    assert source.towards(target, weight).x == pytest.approx(control.x)
    assert distance == pytest.approx(control.y)


def test_two_bindings_between_one_node_and_one_key_do_not_lie_on_each_other():
    read, write = lay_out(graph_of("Start->a a->End State/n->a a->State/n")).bindings
    assert (read.detail, write.detail) == ("State/n → a", "a → State/n")
    assert abs(read.route.middle.x - write.route.middle.x) > 10


def test_a_planner_that_is_used_again_gives_the_picture_that_a_new_one_would():
    planner, support, blank = Planner(), graph_of(SUPPORT), graph_of("", loose=["Start", "End"])
    for graph, space in product([support, blank], [(2000, 300), (300, 2000), (2000, 300)]):
        assert lay_out(graph, space=space, planner=planner) == lay_out(graph, space=space)
