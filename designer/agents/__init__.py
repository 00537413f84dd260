"""Ready-made agents. Begin with `Agent`, or for one that moves through fixed states, `WorkflowAgentBuilder`.

Each is an ordinary graph, so it can be drawn, debugged, stored and nested like any other.
"""

from designer.agents.agent import Agent, AgentState
from designer.agents.workflow import WorkflowAgent, WorkflowAgentBuilder, WorkflowState

__all__ = ["Agent", "AgentState", "WorkflowAgent", "WorkflowAgentBuilder", "WorkflowState"]
