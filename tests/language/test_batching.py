"""for_each, filter and flat (spec/dsl.md, section 5). Result order is covered in test_differences.py."""

from designer import Define, V


def test_one_call_per_item_with_other_ports_repeated():
    with Define("scale") as Scale:
        V("scale", lambda n, by: n * by, inputs=["Start(n=sizes, by=by)"], for_each=["n"])
        V("End", sorted, inputs=["scale"])
    d = Scale()
    calls = {t.name: t.output for t in d.run({"sizes": [3, 1, 2], "by": 10}) if t.node_name == ["scale"]}
    assert calls == {"scale[0]": 30, "scale[1]": 10, "scale[2]": 20}
    assert d.output == [10, 20, 30]


def test_several_ports_give_every_combination():
    with Define("seats") as Seats:
        V("seat", lambda row, col: f"{row}{col}", inputs=["Start(0=rows, 1=cols)"], for_each=[0, 1])
        V("End", sorted, inputs=["seat"])
    assert Seats().run_all({"rows": (1, 2), "cols": "AB"}) == ["1A", "1B", "2A", "2B"]


def test_filter_drops_falsy_results():
    with Define("stock") as Stock:
        V("left", {"pen": 4, "ink": 0, "pad": 9}.get, inputs=["Start"], for_each=[0], filter=True)
        V("End", sorted, inputs=["left"])
    assert Stock().run_all(["pen", "ink", "glue", "pad"]) == [4, 9]


def test_flat_splices_results_and_feeds_the_next_batch():
    with Define("words") as Words:
        V("split", lambda line: line.split(), inputs=["Start"], for_each=[0], flat=True)
        V("size", len, inputs=["split"], for_each=[0])
        V("End", sorted, inputs=["size"])
    assert Words().run_all(["a bee", "hums by"]) == [1, 2, 3, 4]


def test_an_outgoing_mapping_applies_to_each_result():
    with Define("split") as Split:
        V("cut", lambda n: {"tens": n // 10, "ones": n % 10}, inputs=["Start"], for_each=[0])
        V("End", lambda t, o: [sorted(t), sorted(o)], inputs=["cut(t=tens, o=ones)"])
    assert Split().run_all([47, 12]) == [[1, 4], [2, 7]]
