"""What a client can do, written once. `_bridge` says how the blocking client runs these coroutines."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import grpc

from . import _needs, _wire, _writes
from ._bridge import MaybeAwaitable, result_of
from ._connection import ChannelT, Connection
from ._errors import Error, from_item
from ._executor import Executor
from ._messages import Answer, Budget, Direction, ObjectRef, Plan, Request, Scheduling, Side, Tenant
from ._objects import ObjectLike, Objects, each
from ._run import Outcome
from ._snapshot import trim_snapshot
from ._steps import BeforeWrites
from ._view import View
from .v1 import translator_pb2 as pb

Getter: TypeAlias = Callable[[ObjectRef], MaybeAwaitable[Objects | None]]
_Asking: TypeAlias = pb.TranslateObjectRequest | pb.ComputePdbBudgetRequest | pb.BatchTranslateObjectsRequest

# A budget takes the most: its pods, their ReplicaSets, their Deployments.
_MAX_ROUNDS = 10


class Operations(Connection[ChannelT]):
    """The calls of the API, on plain values."""

    async def _translate(
        self,
        obj: ObjectLike | None,
        /,
        *,
        current: ObjectLike | None = None,
        direction: Direction = Direction.TO_HOST,
        related: Objects = (),
        looked_up: Iterable[ObjectRef] = (),
        getter: Getter | None = None,
        explain: bool = False,
        timeout: float | None = None,
    ) -> Answer:
        """Says which writes bring an object and its counterpart into step.

        Args:
            obj: The source, or None if the API server has confirmed that it is gone.
            current: The object on the destination side, if there is one.
            direction: Which side `obj` is from.
            related: Virtual objects that the translation may read.
            looked_up: The sets of which `related` holds every object.
            getter: Fetches the virtual objects that match a reference, such as `Kube.look_up`. With it, the
                answer's `needs` are resolved; without it, an answer that has any is a preview. If they cannot be read
                or sent, for good, the service is told why: a budget then blocks, and says why in a finding.
            explain: Asks for the answer's `changes`.
            timeout: Replaces the client's, for each call to the service.
        """
        item = Request(obj, current=current, direction=direction, related=related, looked_up=looked_up, explain=explain)
        request = _wire.request(item, self._cluster)
        return _wire.read(Answer, await self._answer(request, getter, timeout))

    async def _translate_batch(
        self,
        requests: Iterable[Request],
        /,
        *,
        related: Objects = (),
        looked_up: Iterable[ObjectRef] = (),
        getter: Getter | None = None,
        timeout: float | None = None,
    ) -> list[Answer | Error]:
        """Translates many objects in one call, in order. A refused item gives its `Error` and spoils no other.

        `related`, `looked_up` and what `getter` fetches are sent once, for all items. Items that one call has no room
        for are sent again.
        """
        request = pb.BatchTranslateObjectsRequest(
            requests=map(_wire.request, requests),
            related=_wire.many(related),
            looked_up=_wire.refs(looked_up),
            cluster=self._cluster,
        )
        resolved = copy.deepcopy(request)
        try:
            results = (await self._resolve("BatchTranslateObjects", resolved, getter, timeout)).results
        except Exception as failure:
            if resolved.looked_up == request.looked_up or not _needs.is_lasting(failure):
                raise
            results = [pb.BatchResult()] * len(request.requests)

        answers: list[Answer | Error] = []
        for item, result in zip(request.requests, results, strict=True):
            if result.HasField("response"):
                answers.append(_wire.read(Answer, result.response))
            elif resolved.looked_up == request.looked_up:
                answers.append(from_item(result.error))
            else:  # What was looked up may be to blame, and may be another item's.
                item.MergeFrom(
                    pb.TranslateObjectRequest(
                        related=request.related, looked_up=request.looked_up, cluster=self._cluster
                    )
                )
                try:
                    answers.append(_wire.read(Answer, await self._answer(item, getter, timeout)))
                except Error as refusal:
                    if not _needs.is_lasting(refusal):
                        raise
                    answers.append(refusal)
        return answers

    async def _compute_budget(
        self,
        pdb: ObjectLike,
        /,
        *,
        related: Objects = (),
        looked_up: Iterable[ObjectRef] = (),
        expected_pods: int | None = None,
        getter: Getter | None = None,
        timeout: float | None = None,
    ) -> Budget:
        """Counts a virtual PodDisruptionBudget, from the pods and controllers in `related` or from `getter`.

        `expected_pods` stands in for the controllers. To write the host's budget, use `translate`.
        """
        request = pb.ComputePdbBudgetRequest(
            pdb=_wire.one(pdb),
            related=_wire.many(related),
            looked_up=_wire.refs(looked_up),
            expected_pods=expected_pods,
            cluster=self._cluster,
        )
        return _wire.read(Budget, await self._resolve("ComputePdbBudget", request, getter, timeout))

    async def _check_scheduling(
        self,
        workload: ObjectLike,
        /,
        *,
        host: Objects = (),
        related: Objects = (),
        untranslated: bool = False,
        timeout: float | None = None,
    ) -> Scheduling:
        """Predicts whether a Pod or a workload fits on the host.

        Args:
            workload: A Pod, or an object with a pod template.
            host: The host's objects of the kinds in `Tenant.snapshot`. Only the fields listed there are sent.
            related: The workload's virtual Namespace, the budgets there, and the claims that it mounts.
            untranslated: Places the workload as it stands.
            timeout: Replaces the client's.
        """
        if snapshot := list(each(host)):
            snapshot = trim_snapshot(snapshot, await self._get_tenant(timeout=timeout))
        request = pb.CheckSchedulingRequest(
            object=_wire.one(workload),
            related=_wire.many(related),
            host=_wire.many(snapshot),
            untranslated=untranslated,
        )
        return _wire.read(Scheduling, await self._call("CheckScheduling", request, timeout))

    async def _host_names(self, refs: Iterable[ObjectRef], /, *, timeout: float | None = None) -> list[ObjectRef]:
        """Where the copies of these virtual objects are, or would be. A name is no proof of ownership."""
        request = pb.TranslateNameRequest(virtual_objects=_wire.refs(refs))
        response = await self._call("TranslateName", request, timeout)
        return [_wire.read(ObjectRef, ref) for ref in response.host_objects]

    async def _get_tenant(self, *, timeout: float | None = None) -> Tenant:
        """The tenant's rules, their revision, and what its syncer watches."""
        return _wire.read(Tenant, await self._call("GetTenant", pb.GetTenantRequest(), timeout))

    async def _apply(self, answer: Answer, /, *, virtual: _writes.Api, host: _writes.Api) -> bool:
        """Carries out an answer's writes in order, minting its tokens first.

        Returns whether a cluster changed. If so, read both sides and translate again. If not, stop: a cluster that
        drops a field would be sent the same patch for ever. The first write to fail raises, and ends the rest.
        """
        return await _writes.apply(answer, {Side.VIRTUAL: virtual, Side.HOST: host})

    async def _sync(
        self,
        ref: ObjectRef,
        /,
        *,
        virtual: _writes.Api,
        host: _writes.Api,
        before_writes: BeforeWrites | None = None,
        renews: bool = False,
    ) -> Outcome:
        """Brings both sides of a virtual object into step, once. `Syncer` keeps whole clusters in step.

        Either side may be gone. What must come first is synced before the writes, and what else the object uses or
        calls for after them. A write that conflicts is asked for afresh; any other failure raises.

        Args:
            ref: The object's name in the virtual cluster.
            virtual: The tenant's cluster.
            host: The host cluster.
            before_writes: Sees the writes to each side, and returns whether to carry them out.
            renews: Promises to call again after the outcome's `again_after_seconds`. A pod's tokens then last as long
                as the pod asked, and not ten years.
        """
        view = View({Side.VIRTUAL: virtual, Side.HOST: host})
        return await Executor(self._sync_object, view, before_writes=before_writes, renews=renews).sync_with_references(
            ref.key
        )

    async def _sync_object(self, request: pb.SyncObjectRequest, /, *, timeout: float | None = None) -> Plan:
        """One call of `SyncObject`, for an executor of your own. A request without `cluster` gets the client's."""
        if self._cluster and not request.HasField("cluster"):
            request = copy.copy(request)
            request.cluster.CopyFrom(self._cluster)
        return _wire.read(Plan, await self._call("SyncObject", request, timeout))

    async def _answer(self, request: pb.TranslateObjectRequest, getter: Getter | None, timeout: float | None) -> Any:
        """Resolves the needs or, if that fails for good, asks what to do without them."""
        related, looked_up = len(request.related), len(request.looked_up)
        try:
            return await self._resolve("TranslateObject", request, getter, timeout)
        except Exception as failure:
            if len(request.looked_up) == looked_up or not _needs.is_lasting(failure):
                raise
            del request.related[related:], request.looked_up[looked_up:]
            request.look_up_failure = _needs.reason_of(failure)
            try:
                response = await self._call("TranslateObject", request, timeout)
            except Error as second:
                raise (failure if _needs.is_lasting(second) else second) from None
            if response.needs or response.action == pb.ACTION_PREVIEW:
                raise
            return response

    async def _call_until_all_answered(self, method: str, request: _Asking, timeout: float | None) -> Any:
        """Sends a batch's tail again while a call has no room for it. A call's first item always has room."""
        response = await self._call(method, request, timeout)
        if not isinstance(request, pb.BatchTranslateObjectsRequest):
            return response
        for index in range(1, len(response.results)):
            refusal = response.results[index].error
            if (refusal.reason, refusal.field) == ("TOO_LARGE", f"requests[{index}]"):
                tail = copy.deepcopy(request)
                del tail.requests[:index], response.results[index:]
                response.results.extend((await self._call(method, tail, timeout)).results)
                for sent, result in enumerate(response.results[index:]):
                    _renumber(result, f"requests[{sent}]", f"requests[{sent + index}]")
        return response

    async def _resolve(self, method: str, request: _Asking, getter: Getter | None, timeout: float | None) -> Any:
        """Calls again with what each answer needs, until one needs nothing. `looked_up` grows before a look-up."""
        for _ in range(_MAX_ROUNDS):
            response = await self._call_until_all_answered(method, request, timeout)
            needs = dict.fromkeys(_wire.read(ObjectRef, need) for need in _needs_of(response))
            if getter is None or not needs:
                return response
            request.looked_up.extend(_wire.refs(needs))
            for need in needs:
                found = await result_of(getter(need))
                request.related.extend(_wire.many(_needs.narrow(need, () if found is None else found)))
        message = f"the service still needs {', '.join(map(str, needs))} after {_MAX_ROUNDS} rounds of look-ups"
        raise Error(grpc.StatusCode.INTERNAL, message, "UNRESOLVED_NEEDS")


def _renumber(result: pb.BatchResult, sent: str, meant: str) -> None:
    """Makes a refusal name its item by the place in the whole batch."""
    if result.error.field.startswith(sent):
        result.error.field = result.error.field.replace(sent, meant, 1)
        result.error.message = result.error.message.replace(sent, meant, 1)


def _needs_of(response: Any) -> Sequence[pb.ObjectRef]:
    if isinstance(response, pb.BatchTranslateObjectsResponse):
        return [need for result in response.results for need in result.response.needs]
    return list(response.needs)
