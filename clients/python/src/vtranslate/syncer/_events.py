"""Tells the tenant of findings and refusals, as Events on the virtual object."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from typing import NamedTuple

from .._errors import Error
from .._messages import Finding, ObjectRef, Severity
from .._needs import is_lasting, reason_of
from .._objects import Object
from ..kube import AsyncKube

log = logging.getLogger("vtranslate.syncer")


class _Remark(NamedTuple):
    code: str
    path: str
    message: str
    is_warning: bool = True


class Reporter:
    """Each sync repeats its remarks, and an Event must not."""

    def __init__(self, virtual: AsyncKube) -> None:
        self._virtual = virtual
        self._told: dict[ObjectRef, set[tuple[str, str, str]]] = {}

    async def report(
        self, key: ObjectRef, obj: Object | None, findings: list[Finding], failure: Exception | None
    ) -> None:
        """Makes an Event of each remark that the object's last sync did not have."""
        if obj is None or not (findings or failure):
            self.forget(key)
            return
        remarks = {(obj["metadata"]["uid"], it.code, it.path): it for it in _remarks(findings, failure)}
        told = self._told.get(key, set())
        self._told[key] = remarks.keys() | (told if failure else set())
        for identity in remarks.keys() - told:
            remark = remarks[identity]
            log.warning("%s: %s: %s", key, remark.code, remark.message)
            try:
                await self._virtual.create(ObjectRef("v1", "Event", key.namespace or "default"), _event(obj, remark))
            except Exception as rejection:
                self._told.get(key, set()).discard(identity)
                log.warning("%s: no Event: %s", key, reason_of(rejection))

    def forget(self, key: ObjectRef) -> None:
        """Takes in that the object has no remarks."""
        self._told.pop(key, None)


def _remarks(findings: Iterable[Finding], failure: Exception | None) -> Iterator[_Remark]:
    """Outages are left out: they are the operator's to mend, and would put an Event on every object."""
    for finding in findings:
        yield _Remark(finding.code, finding.path, finding.message, finding.severity is Severity.WARNING)
    if failure and is_lasting(failure):
        code = (failure.reason or "refused") if isinstance(failure, Error) else "write-rejected"
        yield _Remark(code, "", reason_of(failure))


def _event(obj: Object, remark: _Remark) -> Object:
    about = {key: obj["metadata"].get(key, "") for key in ("namespace", "name", "uid")}
    reason = re.sub("[-_]", "", remark.code.title())
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{reason.lower()}-"},
        "involvedObject": about | {"apiVersion": obj["apiVersion"], "kind": obj["kind"]},
        "type": "Warning" if remark.is_warning else "Normal",
        "reason": reason,
        "message": ": ".join(filter(None, (remark.path, remark.message))),
        "source": {"component": "vtranslate-syncer"},
        "lastTimestamp": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
