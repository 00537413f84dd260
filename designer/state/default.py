"""Apart from the rest, and loaded on first use: the first model class that is made imports much of pydantic."""

from pydantic import BaseModel, ConfigDict


class BaseModelExtra(BaseModel):
    """The default state: it has no fields and takes any key."""

    model_config = ConfigDict(extra="allow")
