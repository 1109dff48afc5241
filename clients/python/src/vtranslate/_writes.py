"""Carries out the writes of an answer."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from ._bridge import MaybeAwaitable, result_of
from ._messages import Answer, ObjectRef, PodToken, Side, Verb, Write
from ._objects import Object, Objects, tokens_of


class Api(Protocol):
    """One cluster, as `apply` and `sync` need it. `vtranslate.kube` has one. For `AsyncClient`, methods may be `async`.

    Writes must be made as the field manager `vtranslate`. A conflict raises an exception whose `status` is 409.
    """

    def get(self, ref: ObjectRef, /) -> MaybeAwaitable[Object | None]:
        """The object, or None if the API server, not a cache, says that there is none."""

    def look_up(self, need: ObjectRef, /) -> MaybeAwaitable[Objects]:
        """The objects that match one of an answer's `needs`."""

    def create(self, ref: ObjectRef, body: Object, subresource: str, /) -> MaybeAwaitable[Object]:
        """POSTs to the collection of `ref`, or to its subresource, and returns the response."""

    def patch(self, ref: ObjectRef, body: Object, subresource: str, /) -> MaybeAwaitable[Object]:
        """Sends a JSON merge patch, and returns the patched object."""

    def delete(self, ref: ObjectRef, options: Object, /) -> MaybeAwaitable[None]:
        """Deletes with these `DeleteOptions`. It is no error if the object is already gone."""


async def carry_out(answer: Answer, apis: Mapping[Side, Api]) -> bool:
    """Makes the writes, and tells whether any of them changed something."""
    if any(write.side is Side.UNSPECIFIED or write.verb is Verb.UNSPECIFIED for write in answer.writes):
        raise ValueError("the answer has a kind of write that this client does not know: upgrade the client")
    creates = any(write.verb is Verb.CREATE and not write.subresource for write in answer.writes)
    tokens = [(token, await _mint(token, apis[Side.VIRTUAL])) for token in answer.tokens if creates]

    changed = False
    versions: dict[tuple[Side, ObjectRef], str] = {}
    for write in answer.writes:
        api, key = apis[write.side], (write.side, replace(write.target, uid=""))
        body = copy.deepcopy(write.body if write.body is not None else answer.object) or {}
        if write.verb is Verb.DELETE:
            await result_of(api.delete(write.target, body))
            changed = True
        elif write.verb is Verb.CREATE:
            await _put_tokens(tokens, write, body, api)
            if version := _version(await result_of(api.create(write.target, body, write.subresource))):
                versions[key] = version
            changed = True
        else:
            if key in versions:
                body.setdefault("metadata", {})["resourceVersion"] = versions[key]
            versions[key] = _version(await result_of(api.patch(write.target, body, write.subresource)))
            changed |= versions[key] != _version(body)
    return changed


def _version(obj: Object) -> str:
    return str(obj.get("metadata", {}).get("resourceVersion", ""))


async def _mint(token: PodToken, virtual: Api) -> str:
    pod = token.bound_object
    request = {
        "apiVersion": "authentication.k8s.io/v1",
        "kind": "TokenRequest",
        "spec": {
            "audiences": list(token.audiences),
            "expirationSeconds": token.expiration_seconds,
            "boundObjectRef": {"apiVersion": pod.api_version, "kind": pod.kind, "name": pod.name, "uid": pod.uid},
        },
    }
    account = ObjectRef("v1", "ServiceAccount", pod.namespace, token.service_account)
    return str((await result_of(virtual.create(account, request, "token")))["status"]["token"])


async def _put_tokens(tokens: list[tuple[PodToken, str]], write: Write, body: Object, api: Api) -> None:
    annotations = {token.annotation: value for token, value in tokens if token.annotation}
    keys = {token.secret_key: value for token, value in tokens if token.secret_key}
    if annotations and write.target.kind == "Pod" and not write.subresource:
        body["metadata"].setdefault("annotations", {}).update(annotations)
    if keys and write.target.kind == "Secret":
        body.setdefault("stringData", {}).update(keys)
        await _remove_earlier_token_secret(write.target, body, api)


async def _remove_earlier_token_secret(target: ObjectRef, secret: Object, api: Api) -> None:
    """An earlier pod of this name, or a create that failed halfway, leaves a Secret whose tokens are of no use."""
    earlier = await result_of(api.get(target))
    if earlier is None:
        return
    # The copy of a tenant's own Secret can have the same name and markers. It stays, and the create then fails.
    if tokens_of(earlier) and secret["metadata"]["labels"].items() <= earlier["metadata"].get("labels", {}).items():
        await result_of(api.delete(target, {"preconditions": {"uid": earlier["metadata"]["uid"]}}))
