"""The API's messages as plain values. `translator.proto` documents each field, under the same name."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum

from ._errors import Error
from ._objects import Object, ObjectLike, Objects, as_dict, tokens_of


class _Enum(Enum):
    @classmethod
    def _missing_(cls, value: object) -> "_Enum":
        """A value that a later server has added reads as UNSPECIFIED."""
        return cls["UNSPECIFIED"]


class Direction(_Enum):
    """Which side is the source."""

    UNSPECIFIED = 0
    TO_HOST = 1
    TO_VIRTUAL = 2


class Action(_Enum):
    """A summary of an answer's writes."""

    UNSPECIFIED = 0
    NONE = 1
    CREATE = 2
    UPDATE = 3
    DELETE = 4
    SKIP = 5
    WAIT = 6
    PREVIEW = 7


class Side(_Enum):
    """One of a tenant's two clusters."""

    UNSPECIFIED = 0
    VIRTUAL = 1
    HOST = 2


class Verb(_Enum):
    """What a write does."""

    UNSPECIFIED = 0
    CREATE = 1
    PATCH = 2
    DELETE = 3


class Summary(_Enum):
    """How a look-up sends objects that are equal once trimmed."""

    UNSPECIFIED = 0
    DISTINCT = 1
    COUNTED = 2


class Severity(_Enum):
    """Whether someone should act on a finding."""

    UNSPECIFIED = 0
    INFO = 1
    WARNING = 2


class Verdict(_Enum):
    """How many of a workload's replicas fit on the host."""

    UNSPECIFIED = 0
    NOT_EVALUATED = 1
    ALL_FIT = 2
    SOME_FIT = 3
    NONE_FIT = 4


class Grade(_Enum):
    """The result of a check."""

    UNSPECIFIED = 0
    OK = 1
    WARNING = 2
    CRITICAL = 3
    SKIPPED = 4


@dataclass(frozen=True, order=True)
class ObjectRef:
    """Names an object or, with empty fields, a set of them."""

    api_version: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""
    label_selector: str = ""
    name_prefix: str = ""
    fields: tuple[str, ...] = ()

    @classmethod
    def of(cls, obj: ObjectLike) -> "ObjectRef":
        """The name of an object, without its uid."""
        fields = as_dict(obj)
        metadata = as_dict(fields["metadata"])
        return cls(fields["apiVersion"], fields["kind"], metadata.get("namespace", ""), metadata["name"])

    @classmethod
    def source_of(cls, host_object: ObjectLike) -> "ObjectRef | None":
        """The virtual object that a host object says it is a copy of. Only the service can tell if that is true.

        A pod's token Secret gives that pod, whose `sync` renews and removes it.
        """
        fields = as_dict(host_object)
        metadata = as_dict(fields["metadata"])
        if pod := tokens_of(fields):
            labels = metadata.get("labels") or {}
            return cls("v1", "Pod", labels.get("vcluster.loft.sh/namespace", ""), pod)
        annotations = metadata.get("annotations") or {}
        name = annotations.get("vcluster.loft.sh/object-name")
        namespace = annotations.get("vcluster.loft.sh/object-namespace", "")
        return cls(fields["apiVersion"], fields["kind"], namespace, name) if name else None

    @property
    def key(self) -> "ObjectRef":
        """The kind and the name alone, which all incarnations of an object share."""
        return ObjectRef(self.api_version, self.kind, self.namespace, self.name)

    @property
    def group(self) -> str:
        """The API group, which is empty for `v1`."""
        return self.api_version.rpartition("/")[0]

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}".rstrip()


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """What only the syncer knows about its two clusters."""

    dns_ip: str = ""
    kubernetes_ip: str = ""
    owner: ObjectRef | None = None
    host_version: str = ""


@dataclass(frozen=True)
class Request:
    """One item of a batch, with the arguments of `Client.translate`."""

    object: ObjectLike | None = field(repr=False)
    _: KW_ONLY
    current: ObjectLike | None = field(default=None, repr=False)
    direction: Direction = Direction.TO_HOST
    related: Objects = field(default=(), repr=False)
    looked_up: Iterable[ObjectRef] = ()
    explain: bool = False


@dataclass(frozen=True, kw_only=True)
class Revision:
    """Identifies the rules behind an answer. When `digest` changes, sync everything again."""

    digest: str
    generation: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A remark that does not refuse the request."""

    code: str
    severity: Severity
    path: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Write:
    """One call to an API server."""

    side: Side
    verb: Verb
    target: ObjectRef
    subresource: str
    body: Object | None = field(repr=False)  # Bodies stay out of reprs, and so of logs: they may be Secrets.


@dataclass(frozen=True, kw_only=True)
class Reference:
    """An object that the translated one names, on both sides."""

    virtual_object: ObjectRef
    host_object: ObjectRef


@dataclass(frozen=True, kw_only=True)
class PodToken:
    """A token to mint for a pod. It goes under `annotation` or under `secret_key`."""

    service_account: str
    audiences: tuple[str, ...]
    expiration_seconds: int
    bound_object: ObjectRef
    annotation: str | None
    secret_key: str | None
    write: int = 0
    expiry_annotation: str = ""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One rewritten field, with its values as JSON."""

    path: str
    before: str
    after: str
    rule: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What to do about one object. `Client.apply` does it."""

    object: Object | None = field(repr=False)
    action: Action
    writes: tuple[Write, ...]
    needs: tuple[ObjectRef, ...]
    references: tuple[Reference, ...]
    tokens: tuple[PodToken, ...]
    findings: tuple[Finding, ...]
    changes: tuple[Change, ...]
    revision: Revision
    inputs: tuple[ObjectRef, ...] = ()


@dataclass(frozen=True, kw_only=True)
class LookUp:
    """Other objects that a plan depends on."""

    side: Side
    objects: ObjectRef
    summary: Summary
    fresh: bool
    hosts_own: bool = False


@dataclass(frozen=True, kw_only=True)
class Prerequisite:
    """An object to sync before a plan's writes to one side."""

    object: ObjectRef
    side: Side
    optional: bool
    used: bool


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to do about both sides of one object: the answer of `SyncObject`."""

    action: Action
    writes: tuple[Write, ...]
    look_ups: tuple[LookUp, ...]
    first: tuple[Prerequisite, ...]
    after: tuple[ObjectRef, ...]
    tokens: tuple[PodToken, ...]
    findings: tuple[Finding, ...]
    refusal: Error | None
    confirm: bool
    virtual_name: ObjectRef | None
    host_name: ObjectRef | None
    settles: bool
    again_after_seconds: int
    virtual_object: Object | None = field(repr=False)
    host_object: Object | None = field(repr=False)
    revision: Revision
    mirrors: tuple[ObjectRef, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A PodDisruptionBudget's counts, and its host copy."""

    expected_pods: int
    desired_healthy: int
    current_healthy: int
    disruptions_allowed: int
    host_min_available: int
    host_pdb: Object | None = field(repr=False)
    needs: tuple[ObjectRef, ...]
    findings: tuple[Finding, ...]
    revision: Revision


@dataclass(frozen=True, kw_only=True)
class Rejection:
    """Nodes that refuse a pod for the same reason."""

    filter: str
    message: str
    nodes: tuple[str, ...]
    blocking_pods: tuple[ObjectRef, ...]


@dataclass(frozen=True, kw_only=True)
class AdmissionRefusal:
    """Why the host's API server takes no more of a workload's pods."""

    plugin: str
    replica: int
    cause: ObjectRef
    resources: tuple[str, ...]
    message: str


@dataclass(frozen=True, kw_only=True)
class Check:
    """One graded property of a workload."""

    id: str
    grade: Grade
    message: str


@dataclass(frozen=True, kw_only=True)
class Scheduling:
    """Where a workload's pods fit, and why not elsewhere."""

    verdict: Verdict
    summary: str
    feasible_nodes: tuple[str, ...]
    rejections: tuple[Rejection, ...]
    replicas: int
    replicas_that_fit: int | None
    not_evaluated: tuple[str, ...]
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    revision: Revision
    refusal: AdmissionRefusal | None = None


@dataclass(frozen=True, kw_only=True)
class SyncedKind:
    """A kind that a syncer watches."""

    objects: ObjectRef
    origin: Side
    on_host: tuple[ObjectRef, ...]
    on_demand: bool
    demanded_by: Mapping[str, str]
    has_definition: bool
    optional: bool


@dataclass(frozen=True, kw_only=True)
class Tenant:
    """A tenant's effective rules, and what its syncer watches."""

    rules: Object
    revision: Revision
    label_selector: str
    cluster_label_selector: str
    unread: tuple[ObjectRef, ...] = ()
    snapshot: tuple[ObjectRef, ...] = ()
    kinds: tuple[SyncedKind, ...] = ()
    mirror_selector: str = ""
