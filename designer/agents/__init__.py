"""Ready-made agents. Each is an ordinary graph, so it draws, steps, breaks, persists and nests like any other."""

from designer.agents.agent import Agent, AgentState
from designer.agents.workflow import WorkflowAgent, WorkflowAgentBuilder, WorkflowState

__all__ = ["Agent", "AgentState", "WorkflowAgent", "WorkflowAgentBuilder", "WorkflowState"]
