import asyncio
from collections.abc import Callable

from pydantic_graph import GraphBuilder, StepContext


def counter(steps: int) -> Callable[[], int]:
    builder = GraphBuilder(input_type=int, output_type=int)

    @builder.step
    async def add(ctx: StepContext[None, None, int]) -> int:
        return ctx.inputs + 1

    choice = builder.decision().branch(builder.match(int, matches=lambda n: n >= steps).to(builder.end_node))
    choice = choice.branch(builder.match(int).to(add))
    builder.add(builder.edge_from(builder.start_node).to(add), builder.edge_from(add).to(choice))
    graph = builder.build()
    return lambda: asyncio.run(graph.run(inputs=0))
