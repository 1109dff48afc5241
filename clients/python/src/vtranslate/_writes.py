"""Carries out the writes of an answer, with their tokens."""

import base64
import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from ._bridge import MaybeAwaitable, result_of
from ._messages import Answer, ObjectRef, PodToken, Side, Verb, Write
from ._objects import Object, Objects, tokens_of, version_of


class Api(Protocol):
    """One cluster, as `apply` and `sync` need it. `vtranslate.kube` has one. For `AsyncClient`, methods may be `async`.

    Writes must be made as the field manager `vtranslate`. A conflict raises an exception whose `status` is 409.
    To have references without a version synced too, add a method `resolve`, as `Kube` has.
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


class Writer:
    """Makes the writes of one answer, one at a time."""

    def __init__(self, writes: Sequence[Write], tokens: Sequence[PodToken], apis: Mapping[Side, Api]) -> None:
        if any(write.side is Side.UNSPECIFIED or write.verb is Verb.UNSPECIFIED for write in writes):
            raise ValueError("the answer has a kind of write that this client does not know: upgrade the client")
        self._writes, self._tokens, self._apis = writes, tokens, apis
        self._versions: dict[tuple[Side, ObjectRef], str] = {}
        self.changed = False

    async def make(self, index: int) -> Object | None:
        """Returns the target as the write has left it, if the API server says."""
        write = self._writes[index]
        api, target = self._apis[write.side], (write.side, write.target.key)
        body = copy.deepcopy(write.body) or {}
        for token in self._tokens:
            if token.write == index:
                _put(token, await _mint(token, self._apis[Side.VIRTUAL]), body)

        if write.verb is Verb.DELETE:
            await result_of(api.delete(write.target, body))
            self.changed = True
            return None
        if write.verb is Verb.CREATE:
            result = await result_of(api.create(write.target, body, write.subresource))
            self.changed = True
        else:
            if target in self._versions:
                body.setdefault("metadata", {})["resourceVersion"] = self._versions[target]
            result = await result_of(api.patch(write.target, body, write.subresource))
            self.changed |= version_of(result) != version_of(body)
        if not version_of(result):  # A binding is answered with a Status.
            return None
        self._versions[target] = version_of(result)
        return result


async def apply(answer: Answer, apis: Mapping[Side, Api]) -> bool:
    """Makes the writes of a `TranslateObject` answer, which leaves it to the caller to pair them with the tokens."""
    writes = [write if write.body is not None else replace(write, body=answer.object) for write in answer.writes]
    creates = {it.target.kind: n for n, it in enumerate(writes) if it.verb is Verb.CREATE and not it.subresource}
    tokens = [replace(it, write=creates.get("Secret" if it.secret_key else "Pod", -1)) for it in answer.tokens]
    writer = Writer(writes, tokens, apis)
    for index, write in enumerate(writes):
        if any(token.secret_key and token.write == index for token in tokens):
            await _remove_earlier_token_secret(write.target, write.body or {}, apis[write.side])
        await writer.make(index)
    return writer.changed


async def _mint(token: PodToken, virtual: Api) -> Object:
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
    minted: Object = (await result_of(virtual.create(account, request, "token")))["status"]
    return minted


def _put(token: PodToken, minted: Object, body: Object) -> None:
    for annotation, field in ((token.annotation, "token"), (token.expiry_annotation, "expirationTimestamp")):
        if annotation:
            body.setdefault("metadata", {}).setdefault("annotations", {})[annotation] = minted[field]
    if token.secret_key:
        body.get("stringData", {}).pop(token.secret_key, None)  # Its blank would win over `data`.
        body.setdefault("data", {})[token.secret_key] = base64.b64encode(minted["token"].encode()).decode()


async def _remove_earlier_token_secret(target: ObjectRef, secret: Object, api: Api) -> None:
    """An earlier pod of this name, or a create that failed halfway, leaves a Secret whose tokens are of no use."""
    earlier = await result_of(api.get(target))
    if earlier is None:
        return
    # The copy of a tenant's own Secret can have the same name and markers. It stays, and the create then fails.
    if tokens_of(earlier) and secret["metadata"]["labels"].items() <= earlier["metadata"].get("labels", {}).items():
        await result_of(api.delete(target, {"preconditions": {"uid": earlier["metadata"]["uid"]}}))
