"""The built-in containers and the names that stored data knows them by."""

from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from types import SimpleNamespace

CONTAINERS: dict[str, type] = {
    cls.__name__: cls
    for cls in (list, tuple, dict, set, frozenset, deque, OrderedDict, Counter, defaultdict, SimpleNamespace)
}
CONTAINER_TAGS = {cls: tag for tag, cls in CONTAINERS.items()}

# A defaultdict calls its factory, so stored data may name only these.
FACTORIES = CONTAINERS | {cls.__name__: cls for cls in (int, float, complex, bool, str, bytes, Decimal)}
