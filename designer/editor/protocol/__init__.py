"""What the kernel and the browser say to each other, declared once: a module here for each area of the editor.

A message is known on the wire by its class name. `npm run types`, in js/, writes the TypeScript for all of them.
"""

from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

Reply = TypeVar("Reply")


class PageMessage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Topic(PageMessage):
    """Part of the kernel's truth. The browser holds the latest value; values in between may be skipped."""


class PageEvent(PageMessage):
    """Something that happened, delivered in order. It can be lost, so whatever must be right belongs in a topic."""


class PageRequest(PageMessage, Generic[Reply]):
    """What the browser asks for. The reply arrives after the topics that the request changed."""

    model_config = ConfigDict(defer_build=True)  # Most kinds of request are never made.


class Sync(PageRequest[None]):
    """Send every topic again: the page is new, or has missed a frame."""
