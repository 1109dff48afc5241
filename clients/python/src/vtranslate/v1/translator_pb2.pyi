from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEVERITY_UNSPECIFIED: _ClassVar[Severity]
    SEVERITY_INFO: _ClassVar[Severity]
    SEVERITY_WARNING: _ClassVar[Severity]

class Summary(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SUMMARY_UNSPECIFIED: _ClassVar[Summary]
    SUMMARY_DISTINCT: _ClassVar[Summary]
    SUMMARY_COUNTED: _ClassVar[Summary]

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIRECTION_UNSPECIFIED: _ClassVar[Direction]
    DIRECTION_TO_HOST: _ClassVar[Direction]
    DIRECTION_TO_VIRTUAL: _ClassVar[Direction]

class Action(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACTION_UNSPECIFIED: _ClassVar[Action]
    ACTION_NONE: _ClassVar[Action]
    ACTION_CREATE: _ClassVar[Action]
    ACTION_UPDATE: _ClassVar[Action]
    ACTION_DELETE: _ClassVar[Action]
    ACTION_SKIP: _ClassVar[Action]
    ACTION_WAIT: _ClassVar[Action]
    ACTION_PREVIEW: _ClassVar[Action]

class Side(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIDE_UNSPECIFIED: _ClassVar[Side]
    SIDE_VIRTUAL: _ClassVar[Side]
    SIDE_HOST: _ClassVar[Side]

class Verb(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERB_UNSPECIFIED: _ClassVar[Verb]
    VERB_CREATE: _ClassVar[Verb]
    VERB_PATCH: _ClassVar[Verb]
    VERB_DELETE: _ClassVar[Verb]

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_NOT_EVALUATED: _ClassVar[Verdict]
    VERDICT_ALL_FIT: _ClassVar[Verdict]
    VERDICT_SOME_FIT: _ClassVar[Verdict]
    VERDICT_NONE_FIT: _ClassVar[Verdict]

class Grade(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GRADE_UNSPECIFIED: _ClassVar[Grade]
    GRADE_OK: _ClassVar[Grade]
    GRADE_WARNING: _ClassVar[Grade]
    GRADE_CRITICAL: _ClassVar[Grade]
    GRADE_SKIPPED: _ClassVar[Grade]

class EvictionOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVICTION_OUTCOME_UNSPECIFIED: _ClassVar[EvictionOutcome]
    EVICTION_OUTCOME_REPLACED: _ClassVar[EvictionOutcome]
    EVICTION_OUTCOME_NO_NODE: _ClassVar[EvictionOutcome]
    EVICTION_OUTCOME_NOT_REPLACED: _ClassVar[EvictionOutcome]
    EVICTION_OUTCOME_CLEARED: _ClassVar[EvictionOutcome]
    EVICTION_OUTCOME_BLOCKED: _ClassVar[EvictionOutcome]
SEVERITY_UNSPECIFIED: Severity
SEVERITY_INFO: Severity
SEVERITY_WARNING: Severity
SUMMARY_UNSPECIFIED: Summary
SUMMARY_DISTINCT: Summary
SUMMARY_COUNTED: Summary
DIRECTION_UNSPECIFIED: Direction
DIRECTION_TO_HOST: Direction
DIRECTION_TO_VIRTUAL: Direction
ACTION_UNSPECIFIED: Action
ACTION_NONE: Action
ACTION_CREATE: Action
ACTION_UPDATE: Action
ACTION_DELETE: Action
ACTION_SKIP: Action
ACTION_WAIT: Action
ACTION_PREVIEW: Action
SIDE_UNSPECIFIED: Side
SIDE_VIRTUAL: Side
SIDE_HOST: Side
VERB_UNSPECIFIED: Verb
VERB_CREATE: Verb
VERB_PATCH: Verb
VERB_DELETE: Verb
VERDICT_UNSPECIFIED: Verdict
VERDICT_NOT_EVALUATED: Verdict
VERDICT_ALL_FIT: Verdict
VERDICT_SOME_FIT: Verdict
VERDICT_NONE_FIT: Verdict
GRADE_UNSPECIFIED: Grade
GRADE_OK: Grade
GRADE_WARNING: Grade
GRADE_CRITICAL: Grade
GRADE_SKIPPED: Grade
EVICTION_OUTCOME_UNSPECIFIED: EvictionOutcome
EVICTION_OUTCOME_REPLACED: EvictionOutcome
EVICTION_OUTCOME_NO_NODE: EvictionOutcome
EVICTION_OUTCOME_NOT_REPLACED: EvictionOutcome
EVICTION_OUTCOME_CLEARED: EvictionOutcome
EVICTION_OUTCOME_BLOCKED: EvictionOutcome

class Object(_message.Message):
    __slots__ = ("json", "value")
    JSON_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    json: bytes
    value: _struct_pb2.Struct
    def __init__(self, json: _Optional[bytes] = ..., value: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ObjectRef(_message.Message):
    __slots__ = ("api_version", "kind", "namespace", "name", "uid", "label_selector", "name_prefix", "fields")
    API_VERSION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    LABEL_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    NAME_PREFIX_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    label_selector: str
    name_prefix: str
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, api_version: _Optional[str] = ..., kind: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ..., uid: _Optional[str] = ..., label_selector: _Optional[str] = ..., name_prefix: _Optional[str] = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class Cluster(_message.Message):
    __slots__ = ("dns_ip", "kubernetes_ip", "owner", "host_version")
    DNS_IP_FIELD_NUMBER: _ClassVar[int]
    KUBERNETES_IP_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    HOST_VERSION_FIELD_NUMBER: _ClassVar[int]
    dns_ip: str
    kubernetes_ip: str
    owner: ObjectRef
    host_version: str
    def __init__(self, dns_ip: _Optional[str] = ..., kubernetes_ip: _Optional[str] = ..., owner: _Optional[_Union[ObjectRef, _Mapping]] = ..., host_version: _Optional[str] = ...) -> None: ...

class Revision(_message.Message):
    __slots__ = ("digest", "generation")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    digest: str
    generation: int
    def __init__(self, digest: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("code", "severity", "path", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    severity: Severity
    path: str
    message: str
    def __init__(self, code: _Optional[str] = ..., severity: _Optional[_Union[Severity, str]] = ..., path: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class SyncObjectRequest(_message.Message):
    __slots__ = ("subject", "virtual_object", "host_object", "confirmed", "look_ups", "look_up_failure", "cluster", "now", "with_objects", "unused", "mirror_only")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_OBJECT_FIELD_NUMBER: _ClassVar[int]
    HOST_OBJECT_FIELD_NUMBER: _ClassVar[int]
    CONFIRMED_FIELD_NUMBER: _ClassVar[int]
    LOOK_UPS_FIELD_NUMBER: _ClassVar[int]
    LOOK_UP_FAILURE_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    WITH_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    UNUSED_FIELD_NUMBER: _ClassVar[int]
    MIRROR_ONLY_FIELD_NUMBER: _ClassVar[int]
    subject: ObjectRef
    virtual_object: Object
    host_object: Object
    confirmed: bool
    look_ups: _containers.RepeatedCompositeFieldContainer[LookUp]
    look_up_failure: str
    cluster: Cluster
    now: int
    with_objects: bool
    unused: bool
    mirror_only: bool
    def __init__(self, subject: _Optional[_Union[ObjectRef, _Mapping]] = ..., virtual_object: _Optional[_Union[Object, _Mapping]] = ..., host_object: _Optional[_Union[Object, _Mapping]] = ..., confirmed: bool = ..., look_ups: _Optional[_Iterable[_Union[LookUp, _Mapping]]] = ..., look_up_failure: _Optional[str] = ..., cluster: _Optional[_Union[Cluster, _Mapping]] = ..., now: _Optional[int] = ..., with_objects: bool = ..., unused: bool = ..., mirror_only: bool = ...) -> None: ...

class SyncObjectResponse(_message.Message):
    __slots__ = ("action", "writes", "look_ups", "first", "after", "tokens", "findings", "refusal", "confirm", "virtual_name", "host_name", "settles", "again_after_seconds", "virtual_object", "host_object", "revision", "mirrors")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    LOOK_UPS_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    CONFIRM_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_NAME_FIELD_NUMBER: _ClassVar[int]
    HOST_NAME_FIELD_NUMBER: _ClassVar[int]
    SETTLES_FIELD_NUMBER: _ClassVar[int]
    AGAIN_AFTER_SECONDS_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_OBJECT_FIELD_NUMBER: _ClassVar[int]
    HOST_OBJECT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    MIRRORS_FIELD_NUMBER: _ClassVar[int]
    action: Action
    writes: _containers.RepeatedCompositeFieldContainer[Write]
    look_ups: _containers.RepeatedCompositeFieldContainer[LookUp]
    first: _containers.RepeatedCompositeFieldContainer[Prerequisite]
    after: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    tokens: _containers.RepeatedCompositeFieldContainer[PodToken]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    refusal: ItemError
    confirm: bool
    virtual_name: ObjectRef
    host_name: ObjectRef
    settles: bool
    again_after_seconds: int
    virtual_object: Object
    host_object: Object
    revision: Revision
    mirrors: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, action: _Optional[_Union[Action, str]] = ..., writes: _Optional[_Iterable[_Union[Write, _Mapping]]] = ..., look_ups: _Optional[_Iterable[_Union[LookUp, _Mapping]]] = ..., first: _Optional[_Iterable[_Union[Prerequisite, _Mapping]]] = ..., after: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., tokens: _Optional[_Iterable[_Union[PodToken, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., refusal: _Optional[_Union[ItemError, _Mapping]] = ..., confirm: bool = ..., virtual_name: _Optional[_Union[ObjectRef, _Mapping]] = ..., host_name: _Optional[_Union[ObjectRef, _Mapping]] = ..., settles: bool = ..., again_after_seconds: _Optional[int] = ..., virtual_object: _Optional[_Union[Object, _Mapping]] = ..., host_object: _Optional[_Union[Object, _Mapping]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ..., mirrors: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class LookUp(_message.Message):
    __slots__ = ("side", "objects", "summary", "fresh", "found", "counts", "hosts_own")
    SIDE_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    FRESH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    HOSTS_OWN_FIELD_NUMBER: _ClassVar[int]
    side: Side
    objects: ObjectRef
    summary: Summary
    fresh: bool
    found: _containers.RepeatedCompositeFieldContainer[Object]
    counts: _containers.RepeatedScalarFieldContainer[int]
    hosts_own: bool
    def __init__(self, side: _Optional[_Union[Side, str]] = ..., objects: _Optional[_Union[ObjectRef, _Mapping]] = ..., summary: _Optional[_Union[Summary, str]] = ..., fresh: bool = ..., found: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., counts: _Optional[_Iterable[int]] = ..., hosts_own: bool = ...) -> None: ...

class Prerequisite(_message.Message):
    __slots__ = ("object", "side", "optional", "used")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    object: ObjectRef
    side: Side
    optional: bool
    used: bool
    def __init__(self, object: _Optional[_Union[ObjectRef, _Mapping]] = ..., side: _Optional[_Union[Side, str]] = ..., optional: bool = ..., used: bool = ...) -> None: ...

class TranslateObjectRequest(_message.Message):
    __slots__ = ("object", "direction", "current", "related", "cluster", "looked_up", "explain", "look_up_failure")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    LOOKED_UP_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    LOOK_UP_FAILURE_FIELD_NUMBER: _ClassVar[int]
    object: Object
    direction: Direction
    current: Object
    related: _containers.RepeatedCompositeFieldContainer[Object]
    cluster: Cluster
    looked_up: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    explain: bool
    look_up_failure: str
    def __init__(self, object: _Optional[_Union[Object, _Mapping]] = ..., direction: _Optional[_Union[Direction, str]] = ..., current: _Optional[_Union[Object, _Mapping]] = ..., related: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., cluster: _Optional[_Union[Cluster, _Mapping]] = ..., looked_up: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., explain: bool = ..., look_up_failure: _Optional[str] = ...) -> None: ...

class TranslateObjectResponse(_message.Message):
    __slots__ = ("object", "action", "writes", "needs", "references", "tokens", "findings", "changes", "revision", "inputs")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    REFERENCES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    object: Object
    action: Action
    writes: _containers.RepeatedCompositeFieldContainer[Write]
    needs: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    references: _containers.RepeatedCompositeFieldContainer[Reference]
    tokens: _containers.RepeatedCompositeFieldContainer[PodToken]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    revision: Revision
    inputs: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, object: _Optional[_Union[Object, _Mapping]] = ..., action: _Optional[_Union[Action, str]] = ..., writes: _Optional[_Iterable[_Union[Write, _Mapping]]] = ..., needs: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., references: _Optional[_Iterable[_Union[Reference, _Mapping]]] = ..., tokens: _Optional[_Iterable[_Union[PodToken, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class Write(_message.Message):
    __slots__ = ("side", "verb", "target", "subresource", "body")
    SIDE_FIELD_NUMBER: _ClassVar[int]
    VERB_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    side: Side
    verb: Verb
    target: ObjectRef
    subresource: str
    body: Object
    def __init__(self, side: _Optional[_Union[Side, str]] = ..., verb: _Optional[_Union[Verb, str]] = ..., target: _Optional[_Union[ObjectRef, _Mapping]] = ..., subresource: _Optional[str] = ..., body: _Optional[_Union[Object, _Mapping]] = ...) -> None: ...

class Reference(_message.Message):
    __slots__ = ("virtual_object", "host_object")
    VIRTUAL_OBJECT_FIELD_NUMBER: _ClassVar[int]
    HOST_OBJECT_FIELD_NUMBER: _ClassVar[int]
    virtual_object: ObjectRef
    host_object: ObjectRef
    def __init__(self, virtual_object: _Optional[_Union[ObjectRef, _Mapping]] = ..., host_object: _Optional[_Union[ObjectRef, _Mapping]] = ...) -> None: ...

class PodToken(_message.Message):
    __slots__ = ("service_account", "audiences", "expiration_seconds", "bound_object", "annotation", "secret_key", "write", "expiry_annotation")
    SERVICE_ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    AUDIENCES_FIELD_NUMBER: _ClassVar[int]
    EXPIRATION_SECONDS_FIELD_NUMBER: _ClassVar[int]
    BOUND_OBJECT_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    SECRET_KEY_FIELD_NUMBER: _ClassVar[int]
    WRITE_FIELD_NUMBER: _ClassVar[int]
    EXPIRY_ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    service_account: str
    audiences: _containers.RepeatedScalarFieldContainer[str]
    expiration_seconds: int
    bound_object: ObjectRef
    annotation: str
    secret_key: str
    write: int
    expiry_annotation: str
    def __init__(self, service_account: _Optional[str] = ..., audiences: _Optional[_Iterable[str]] = ..., expiration_seconds: _Optional[int] = ..., bound_object: _Optional[_Union[ObjectRef, _Mapping]] = ..., annotation: _Optional[str] = ..., secret_key: _Optional[str] = ..., write: _Optional[int] = ..., expiry_annotation: _Optional[str] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("path", "before", "after", "rule")
    PATH_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    path: str
    before: str
    after: str
    rule: str
    def __init__(self, path: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., rule: _Optional[str] = ...) -> None: ...

class ComputePdbBudgetRequest(_message.Message):
    __slots__ = ("pdb", "related", "expected_pods", "looked_up", "cluster")
    PDB_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_PODS_FIELD_NUMBER: _ClassVar[int]
    LOOKED_UP_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    pdb: Object
    related: _containers.RepeatedCompositeFieldContainer[Object]
    expected_pods: int
    looked_up: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    cluster: Cluster
    def __init__(self, pdb: _Optional[_Union[Object, _Mapping]] = ..., related: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., expected_pods: _Optional[int] = ..., looked_up: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., cluster: _Optional[_Union[Cluster, _Mapping]] = ...) -> None: ...

class ComputePdbBudgetResponse(_message.Message):
    __slots__ = ("expected_pods", "desired_healthy", "current_healthy", "disruptions_allowed", "host_min_available", "host_pdb", "needs", "findings", "revision")
    EXPECTED_PODS_FIELD_NUMBER: _ClassVar[int]
    DESIRED_HEALTHY_FIELD_NUMBER: _ClassVar[int]
    CURRENT_HEALTHY_FIELD_NUMBER: _ClassVar[int]
    DISRUPTIONS_ALLOWED_FIELD_NUMBER: _ClassVar[int]
    HOST_MIN_AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    HOST_PDB_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    expected_pods: int
    desired_healthy: int
    current_healthy: int
    disruptions_allowed: int
    host_min_available: int
    host_pdb: Object
    needs: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    revision: Revision
    def __init__(self, expected_pods: _Optional[int] = ..., desired_healthy: _Optional[int] = ..., current_healthy: _Optional[int] = ..., disruptions_allowed: _Optional[int] = ..., host_min_available: _Optional[int] = ..., host_pdb: _Optional[_Union[Object, _Mapping]] = ..., needs: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class CheckSchedulingRequest(_message.Message):
    __slots__ = ("object", "related", "host", "untranslated")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    UNTRANSLATED_FIELD_NUMBER: _ClassVar[int]
    object: Object
    related: _containers.RepeatedCompositeFieldContainer[Object]
    host: _containers.RepeatedCompositeFieldContainer[Object]
    untranslated: bool
    def __init__(self, object: _Optional[_Union[Object, _Mapping]] = ..., related: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., host: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., untranslated: bool = ...) -> None: ...

class CheckSchedulingResponse(_message.Message):
    __slots__ = ("verdict", "summary", "feasible_nodes", "rejections", "replicas", "replicas_that_fit", "not_evaluated", "checks", "findings", "revision", "refusal")
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    FEASIBLE_NODES_FIELD_NUMBER: _ClassVar[int]
    REJECTIONS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_THAT_FIT_FIELD_NUMBER: _ClassVar[int]
    NOT_EVALUATED_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    verdict: Verdict
    summary: str
    feasible_nodes: _containers.RepeatedScalarFieldContainer[str]
    rejections: _containers.RepeatedCompositeFieldContainer[Rejection]
    replicas: int
    replicas_that_fit: int
    not_evaluated: _containers.RepeatedScalarFieldContainer[str]
    checks: _containers.RepeatedCompositeFieldContainer[Check]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    revision: Revision
    refusal: AdmissionRefusal
    def __init__(self, verdict: _Optional[_Union[Verdict, str]] = ..., summary: _Optional[str] = ..., feasible_nodes: _Optional[_Iterable[str]] = ..., rejections: _Optional[_Iterable[_Union[Rejection, _Mapping]]] = ..., replicas: _Optional[int] = ..., replicas_that_fit: _Optional[int] = ..., not_evaluated: _Optional[_Iterable[str]] = ..., checks: _Optional[_Iterable[_Union[Check, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ..., refusal: _Optional[_Union[AdmissionRefusal, _Mapping]] = ...) -> None: ...

class AdmissionRefusal(_message.Message):
    __slots__ = ("plugin", "replica", "cause", "resources", "message")
    PLUGIN_FIELD_NUMBER: _ClassVar[int]
    REPLICA_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    plugin: str
    replica: int
    cause: ObjectRef
    resources: _containers.RepeatedScalarFieldContainer[str]
    message: str
    def __init__(self, plugin: _Optional[str] = ..., replica: _Optional[int] = ..., cause: _Optional[_Union[ObjectRef, _Mapping]] = ..., resources: _Optional[_Iterable[str]] = ..., message: _Optional[str] = ...) -> None: ...

class Rejection(_message.Message):
    __slots__ = ("filter", "message", "nodes", "blocking_pods")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    BLOCKING_PODS_FIELD_NUMBER: _ClassVar[int]
    filter: str
    message: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    blocking_pods: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, filter: _Optional[str] = ..., message: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., blocking_pods: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("id", "grade", "message")
    ID_FIELD_NUMBER: _ClassVar[int]
    GRADE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    id: str
    grade: Grade
    message: str
    def __init__(self, id: _Optional[str] = ..., grade: _Optional[_Union[Grade, str]] = ..., message: _Optional[str] = ...) -> None: ...

class PlanDrainRequest(_message.Message):
    __slots__ = ("nodes", "host")
    NODES_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    host: _containers.RepeatedCompositeFieldContainer[Object]
    def __init__(self, nodes: _Optional[_Iterable[str]] = ..., host: _Optional[_Iterable[_Union[Object, _Mapping]]] = ...) -> None: ...

class PlanDrainResponse(_message.Message):
    __slots__ = ("completes", "evictions")
    COMPLETES_FIELD_NUMBER: _ClassVar[int]
    EVICTIONS_FIELD_NUMBER: _ClassVar[int]
    completes: bool
    evictions: _containers.RepeatedCompositeFieldContainer[Eviction]
    def __init__(self, completes: bool = ..., evictions: _Optional[_Iterable[_Union[Eviction, _Mapping]]] = ...) -> None: ...

class Eviction(_message.Message):
    __slots__ = ("pod", "virtual_pod", "tenant", "node", "outcome", "round", "budgets", "replacement_node", "not_evaluated", "message")
    POD_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_POD_FIELD_NUMBER: _ClassVar[int]
    TENANT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    BUDGETS_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENT_NODE_FIELD_NUMBER: _ClassVar[int]
    NOT_EVALUATED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    pod: ObjectRef
    virtual_pod: ObjectRef
    tenant: str
    node: str
    outcome: EvictionOutcome
    round: int
    budgets: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    replacement_node: str
    not_evaluated: _containers.RepeatedScalarFieldContainer[str]
    message: str
    def __init__(self, pod: _Optional[_Union[ObjectRef, _Mapping]] = ..., virtual_pod: _Optional[_Union[ObjectRef, _Mapping]] = ..., tenant: _Optional[str] = ..., node: _Optional[str] = ..., outcome: _Optional[_Union[EvictionOutcome, str]] = ..., round: _Optional[int] = ..., budgets: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., replacement_node: _Optional[str] = ..., not_evaluated: _Optional[_Iterable[str]] = ..., message: _Optional[str] = ...) -> None: ...

class AmendCopyRequest(_message.Message):
    __slots__ = ("proposed", "virtual_object", "current", "look_ups", "look_up_failure", "label_move", "enforced_tolerations", "enforced_node_selector")
    class EnforcedNodeSelectorEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PROPOSED_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_OBJECT_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    LOOK_UPS_FIELD_NUMBER: _ClassVar[int]
    LOOK_UP_FAILURE_FIELD_NUMBER: _ClassVar[int]
    LABEL_MOVE_FIELD_NUMBER: _ClassVar[int]
    ENFORCED_TOLERATIONS_FIELD_NUMBER: _ClassVar[int]
    ENFORCED_NODE_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    proposed: Object
    virtual_object: Object
    current: Object
    look_ups: _containers.RepeatedCompositeFieldContainer[LookUp]
    look_up_failure: str
    label_move: LabelMove
    enforced_tolerations: _containers.RepeatedScalarFieldContainer[str]
    enforced_node_selector: _containers.ScalarMap[str, str]
    def __init__(self, proposed: _Optional[_Union[Object, _Mapping]] = ..., virtual_object: _Optional[_Union[Object, _Mapping]] = ..., current: _Optional[_Union[Object, _Mapping]] = ..., look_ups: _Optional[_Iterable[_Union[LookUp, _Mapping]]] = ..., look_up_failure: _Optional[str] = ..., label_move: _Optional[_Union[LabelMove, _Mapping]] = ..., enforced_tolerations: _Optional[_Iterable[str]] = ..., enforced_node_selector: _Optional[_Mapping[str, str]] = ...) -> None: ...

class LabelMove(_message.Message):
    __slots__ = ("labels", "selectors")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    SELECTORS_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedCompositeFieldContainer[LabelSpelling]
    selectors: LabelSpelling
    def __init__(self, labels: _Optional[_Iterable[_Union[LabelSpelling, _Mapping]]] = ..., selectors: _Optional[_Union[LabelSpelling, _Mapping]] = ...) -> None: ...

class LabelSpelling(_message.Message):
    __slots__ = ("isolate", "from_host")
    ISOLATE_FIELD_NUMBER: _ClassVar[int]
    FROM_HOST_FIELD_NUMBER: _ClassVar[int]
    isolate: _containers.RepeatedScalarFieldContainer[str]
    from_host: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, isolate: _Optional[_Iterable[str]] = ..., from_host: _Optional[_Iterable[str]] = ...) -> None: ...

class AmendCopyResponse(_message.Message):
    __slots__ = ("edits", "host_patch", "virtual_patch", "withheld", "look_ups", "incomplete", "first", "findings", "revision")
    class WithheldEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    EDITS_FIELD_NUMBER: _ClassVar[int]
    HOST_PATCH_FIELD_NUMBER: _ClassVar[int]
    VIRTUAL_PATCH_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    LOOK_UPS_FIELD_NUMBER: _ClassVar[int]
    INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    edits: Object
    host_patch: Object
    virtual_patch: Object
    withheld: _containers.ScalarMap[str, str]
    look_ups: _containers.RepeatedCompositeFieldContainer[LookUp]
    incomplete: bool
    first: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    revision: Revision
    def __init__(self, edits: _Optional[_Union[Object, _Mapping]] = ..., host_patch: _Optional[_Union[Object, _Mapping]] = ..., virtual_patch: _Optional[_Union[Object, _Mapping]] = ..., withheld: _Optional[_Mapping[str, str]] = ..., look_ups: _Optional[_Iterable[_Union[LookUp, _Mapping]]] = ..., incomplete: bool = ..., first: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class BatchTranslateObjectsRequest(_message.Message):
    __slots__ = ("requests", "related", "cluster", "looked_up")
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    LOOKED_UP_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[TranslateObjectRequest]
    related: _containers.RepeatedCompositeFieldContainer[Object]
    cluster: Cluster
    looked_up: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, requests: _Optional[_Iterable[_Union[TranslateObjectRequest, _Mapping]]] = ..., related: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., cluster: _Optional[_Union[Cluster, _Mapping]] = ..., looked_up: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class BatchTranslateObjectsResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[BatchResult]
    def __init__(self, results: _Optional[_Iterable[_Union[BatchResult, _Mapping]]] = ...) -> None: ...

class BatchResult(_message.Message):
    __slots__ = ("response", "error")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    response: TranslateObjectResponse
    error: ItemError
    def __init__(self, response: _Optional[_Union[TranslateObjectResponse, _Mapping]] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ...) -> None: ...

class ItemError(_message.Message):
    __slots__ = ("code", "message", "reason", "field")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    reason: str
    field: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., reason: _Optional[str] = ..., field: _Optional[str] = ...) -> None: ...

class TranslateNameRequest(_message.Message):
    __slots__ = ("virtual_objects",)
    VIRTUAL_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    virtual_objects: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, virtual_objects: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class TranslateNameResponse(_message.Message):
    __slots__ = ("host_objects",)
    HOST_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    host_objects: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    def __init__(self, host_objects: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ...) -> None: ...

class GetTenantRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetTenantResponse(_message.Message):
    __slots__ = ("rules", "revision", "label_selector", "cluster_label_selector", "unread", "snapshot", "kinds", "mirror_selector")
    RULES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LABEL_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_LABEL_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    MIRROR_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    rules: _struct_pb2.Struct
    revision: Revision
    label_selector: str
    cluster_label_selector: str
    unread: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    snapshot: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    kinds: _containers.RepeatedCompositeFieldContainer[SyncedKind]
    mirror_selector: str
    def __init__(self, rules: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ..., label_selector: _Optional[str] = ..., cluster_label_selector: _Optional[str] = ..., unread: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., snapshot: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., kinds: _Optional[_Iterable[_Union[SyncedKind, _Mapping]]] = ..., mirror_selector: _Optional[str] = ...) -> None: ...

class SyncedKind(_message.Message):
    __slots__ = ("objects", "origin", "on_host", "on_demand", "demanded_by", "has_definition", "optional")
    class DemandedByEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ON_HOST_FIELD_NUMBER: _ClassVar[int]
    ON_DEMAND_FIELD_NUMBER: _ClassVar[int]
    DEMANDED_BY_FIELD_NUMBER: _ClassVar[int]
    HAS_DEFINITION_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    objects: ObjectRef
    origin: Side
    on_host: _containers.RepeatedCompositeFieldContainer[ObjectRef]
    on_demand: bool
    demanded_by: _containers.ScalarMap[str, str]
    has_definition: bool
    optional: bool
    def __init__(self, objects: _Optional[_Union[ObjectRef, _Mapping]] = ..., origin: _Optional[_Union[Side, str]] = ..., on_host: _Optional[_Iterable[_Union[ObjectRef, _Mapping]]] = ..., on_demand: bool = ..., demanded_by: _Optional[_Mapping[str, str]] = ..., has_definition: bool = ..., optional: bool = ...) -> None: ...
