"""Client for vtranslate, which rewrites a virtual Kubernetes cluster's objects for its host.

`Client` blocks and `AsyncClient` is for asyncio. `vtranslate.kube` connects either to a cluster, and
`vtranslate.syncer` keeps two clusters in step.
"""

from ._clients import AsyncClient, Client
from ._errors import Error
from ._messages import (
    Action,
    AdmissionRefusal,
    Answer,
    Budget,
    Change,
    Check,
    Cluster,
    Direction,
    Finding,
    Grade,
    LookUp,
    ObjectRef,
    Plan,
    PodToken,
    Prerequisite,
    Reference,
    Rejection,
    Request,
    Revision,
    Scheduling,
    Severity,
    Side,
    Summary,
    SyncedKind,
    Tenant,
    Verb,
    Verdict,
    Write,
)
from ._objects import Object
from ._run import Outcome
from ._snapshot import trim_snapshot
from ._steps import Step
from ._writes import Api

__all__ = [
    "Action",
    "AdmissionRefusal",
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
    "LookUp",
    "Object",
    "ObjectRef",
    "Outcome",
    "Plan",
    "PodToken",
    "Prerequisite",
    "Reference",
    "Rejection",
    "Request",
    "Revision",
    "Scheduling",
    "Severity",
    "Side",
    "Step",
    "Summary",
    "SyncedKind",
    "Tenant",
    "Verb",
    "Verdict",
    "Write",
    "trim_snapshot",
]
