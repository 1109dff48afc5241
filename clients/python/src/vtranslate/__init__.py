"""Client for vtranslate, which rewrites a virtual Kubernetes cluster's objects for its host.

`Client` blocks and `AsyncClient` is for asyncio. `vtranslate.kube` connects either to a cluster.
"""

from ._clients import AsyncClient, Client
from ._errors import Error
from ._messages import (
    Action,
    Answer,
    Budget,
    Change,
    Check,
    Cluster,
    Direction,
    Finding,
    Grade,
    ObjectRef,
    PodToken,
    Reference,
    Rejection,
    Request,
    Revision,
    Scheduling,
    Severity,
    Side,
    Tenant,
    Verb,
    Verdict,
    Write,
)
from ._objects import Object
from ._selectors import budget_covers
from ._snapshot import trim_snapshot
from ._sync import Outcome, Step
from ._writes import Api

__all__ = [
    "Action",
    "Answer",
    "Api",
    "AsyncClient",
    "Budget",
    "Change",
    "Check",
    "Client",
    "Cluster",
    "Direction",
    "Error",
    "Finding",
    "Grade",
    "Object",
    "ObjectRef",
    "Outcome",
    "PodToken",
    "Reference",
    "Rejection",
    "Request",
    "Revision",
    "Scheduling",
    "Severity",
    "Side",
    "Step",
    "Tenant",
    "Verb",
    "Verdict",
    "Write",
    "budget_covers",
    "trim_snapshot",
]
