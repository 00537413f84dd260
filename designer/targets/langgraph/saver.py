"""The checkpointer that LangGraph is given in place of the user's. It only passes things on."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from designer.targets.langgraph.checkpoints import Write
from designer.targets.langgraph.off_the_loop import Wait, off_the_loop
from designer.targets.langgraph.recorder import Recorder
from designer.targets.langgraph.saving_in_place import save_in_place


class Saver(BaseCheckpointSaver[int]):
    def __init__(self, recorder: Recorder, wait_before_checkpoint: Callable[[str], Wait | None]) -> None:
        super().__init__()
        save_in_place(Saver)
        self._recorder, self._wait_before_checkpoint = recorder, wait_before_checkpoint

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        place = config["configurable"]
        return self._recorder.latest(place.get("checkpoint_ns", ""), place.get("thread_id"))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._recorder.keep_checkpoint(config["configurable"]["checkpoint_ns"], checkpoint, metadata)
        return config

    def put_writes(self, config: RunnableConfig, writes: Sequence[Write], task_id: str, task_path: str = "") -> None:
        place = config["configurable"]
        self._recorder.keep_writes(place["checkpoint_ns"], place["checkpoint_id"], task_id, writes)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(self, config: RunnableConfig, *args: Any, **kwargs: Any) -> RunnableConfig:
        await off_the_loop(self._wait_before_checkpoint(config["configurable"]["checkpoint_ns"]))
        return self.put(config, *args, **kwargs)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[Write], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id)
