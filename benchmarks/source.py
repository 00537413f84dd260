"""Time reading and editing a graph's source. Compares with libcst if it is installed."""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from time import process_time
from timeit import timeit

from designer.source import AddNode, Connect, Paste, RemoveNode, RenameNode, parse

SIZES = (100, 500, 2000)
_serial = count()


def program(nodes: int) -> str:
    """Never the same text twice, since the syntax trees of recent texts are kept."""
    names = ["Start", *(f"n{number}" for number in range(nodes)), "End"]
    lines = [f'V("{name}", step)  # a comment' for name in names[1:-1]]
    lines += [f'E("{names[at]}->{names[at + 1]}(text=content)")' for at in range(nodes + 1)]
    header = 'from designer import Define, V, E\n\ndef step(text): ...\n\nwith Define("G") as G:\n'
    return header + "".join(f"    {line}\n" for line in lines) + f"# {next(_serial)}\n"


def cases(nodes: int) -> dict[str, Callable[[], object]]:
    source, text = parse(program(nodes)), program(nodes)
    twenty = [f"n{number}" for number in range(20)]
    found: dict[str, Callable[[], object]] = {
        "parse": partial(parse, program(nodes)),
        "parse and find problems": lambda: parse(text).problems,
        "AddNode": partial(source.apply, AddNode(name="new", func="step")),
        "Connect": partial(source.apply, Connect(source="n1", target="n9", mapping="_")),
        "RenameNode": partial(source.apply, RenameNode(name="n5", to="new")),
        "RemoveNode": partial(source.apply, RemoveNode(name="n5")),
        "remove 20 nodes": partial(source.apply, *(RemoveNode(name=name) for name in twenty)),
        "copy and Paste 20 nodes": lambda: source.apply(Paste(text=source.copy(twenty))),
    }
    with suppress(ImportError):
        import libcst
        from libcst.metadata import MetadataWrapper, PositionProvider

        found["libcst: parse with positions"] = lambda: MetadataWrapper(
            libcst.parse_module(text), unsafe_skip_copy=True
        ).resolve(PositionProvider)
    return found


def main() -> None:
    by_size = [[cases(size) for _ in range(3)] for size in SIZES]
    print(f"\n{'ms of CPU, best of 3, by nodes':32}", *(f"{size:>8}" for size in SIZES))
    for name in by_size[0][0]:
        times = (min(timeit(each[name], gc.enable, process_time, 1) for each in tries) for tries in by_size)
        print(f"{name:32}", *(f"{seconds * 1000:8.1f}" for seconds in times))
