"""Reads and writes objects of any kind through the `kubernetes` package, which the extra `kubernetes` installs.

Objects stay dicts throughout, because a model drops the fields that its release has never heard of.
"""

import asyncio
import copy
import json
import os
import re
import socket
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

from kubernetes import config
from kubernetes.client import ApiClient, Configuration
from kubernetes.client.exceptions import ApiException
from kubernetes.dynamic import DynamicClient

from ._messages import ObjectRef
from ._needs import means_scale
from ._objects import Object, dump, each, version_of
from ._selectors import as_text

__all__ = ["AsyncKube", "Kube", "Resource"]

_FIELD_MANAGER = "vtranslate"
_PAGE_SIZE = 500
_WATCH_SECONDS = 120  # Then a watch is made again, which bounds how long a dead connection goes unnoticed.


class Resource(NamedTuple):
    """A kind, as a cluster serves it in one version."""

    api_version: str
    kind: str
    plural: str
    can_be_watched: bool


class Kube:
    """One cluster, for `Client`. Every read goes to the API server, so None means gone.

    A refusal raises the `kubernetes` package's `ApiException`, and a kind that is not served `LookupError`.
    """

    def __init__(self, api_client: ApiClient, *, timeout: float = 30.0) -> None:
        # The stock discoverer calls the cluster at once and keeps its findings in a shared temporary file.
        self._client = DynamicClient(_with_compact_bodies(api_client), discoverer=lambda *_: None)
        self._timeout = timeout
        self._resources: dict[str, list[Object]] = {}
        self._preferred: dict[tuple[str, str], str] = {}

    @classmethod
    def from_kubeconfig(cls, path: str | os.PathLike[str]) -> "Kube":
        """The cluster of the file's current context."""
        settings = _settings()
        config.load_kube_config(os.fspath(path), client_configuration=settings)
        return cls(ApiClient(settings))

    @classmethod
    def in_cluster(cls) -> "Kube":
        """The cluster that runs this pod, under the pod's ServiceAccount."""
        settings = _settings()
        config.load_incluster_config(settings)
        return cls(ApiClient(settings))

    def version(self) -> str:
        """The cluster's version, for `Cluster.host_version`."""
        return str(self._request("GET", "/version")["gitVersion"])

    def groups(self) -> list[str]:
        """The cluster's API groups, each as an `api_version` that ends in `/`."""
        return ["/", *(f"{group['name']}/" for group in self._request("GET", "/apis")["groups"])]

    def discover(self, api_version: str) -> list[Resource]:
        """What the cluster serves now in a version or, given `GROUP/`, in all of a group's, the preferred one first."""
        versions = self._versions(api_version.removesuffix("/")) if api_version.endswith("/") else [api_version]
        return [
            Resource(version, it["kind"], it["name"], "watch" in (it.get("verbs") or ()))
            for version in dict.fromkeys(versions)
            for it in self._read_resources(version)
            if "/" not in it["name"]
        ]

    def get(self, ref: ObjectRef, subresource: str = "") -> Object | None:
        """The object, or None if there is none."""
        path = self._object_path(ref, subresource)
        return self._request_if_found("GET", path) if subresource else self._read(ref, path)

    def find(self, ref: ObjectRef, selector: str | Object = "") -> list[Object]:
        """All objects of the kind, within the reference's namespace, label selector and name prefix if it has them.

        `selector` is a label selector, as text or as it stands in an object's spec.
        """
        terms = (ref.label_selector, selector if isinstance(selector, str) else as_text(selector))
        listed = self._list(replace(ref, name="", label_selector=",".join(filter(None, terms))))
        return [obj for obj in listed["items"] if obj["metadata"]["name"].startswith(ref.name_prefix)]

    def watch(self, ref: ObjectRef) -> Iterator[tuple[str, Object]]:
        """Follows a kind, within the reference's namespace, name and label selector, until the API server fails.

        Gives `("LIST", a list of all objects)`, and from then on the type and the object of each watch event.
        """
        return self._watch(ref, lambda _: None)

    def _watch(self, ref: ObjectRef, opened: Callable[[Any], None]) -> Iterator[tuple[str, Object]]:
        listed = self._list(ref)
        position = version_of(listed)
        yield "LIST", listed
        while True:
            response = self._client.request(
                "GET",
                self._collection_path(ref),
                query_params=[("watch", "true"), ("allowWatchBookmarks", "true")],
                **_selectors(ref),
                resource_version=position,
                timeout_seconds=_WATCH_SECONDS,
                serialize=False,
                _request_timeout=(self._timeout, _WATCH_SECONDS + self._timeout),
            )
            with closing(response):
                opened(response)
                for event in map(json.loads, response):
                    if event["type"] == "ERROR":
                        raise ApiException(status=event["object"].get("code"), reason=event["object"].get("message"))
                    position = version_of(event["object"])
                    yield event["type"], event["object"]

    def resolve(self, ref: ObjectRef) -> ObjectRef:
        """Gives a reference that has only a group, such as `cert-manager.io/`, the version that the cluster prefers.

        Raises `LookupError` for a kind that the cluster does not serve.
        """
        if not ref.api_version.endswith("/"):
            self._resource(ref)
            return ref
        if not (preferred := self._preferred.get((ref.group, ref.kind))):
            if not (served := [it for it in self.discover(ref.api_version) if it.kind == ref.kind]):
                raise LookupError(f"the cluster serves no {ref.kind} in {ref.api_version}")
            preferred = self._preferred[ref.group, ref.kind] = served[0].api_version
        return replace(ref, api_version=preferred)

    def look_up(self, need: ObjectRef) -> list[Object]:
        """What matches one of an answer's `needs`, so a client's `getter`. A custom controller gives its Scale."""
        try:
            need = self.resolve(need)
            if not need.name:
                return self.find(need)
            scale = f"{self._resource(need)['name']}/scale"
            scalable = any(other["name"] == scale for other in self._resources[need.api_version])
            found = self.get(need, "scale" if scalable and means_scale(need) else "")
        except LookupError:
            return []
        return [found] if found else []

    def create(self, ref: ObjectRef, body: Object, subresource: str = "") -> Object:
        """POSTs to the collection of `ref`, or to its subresource, and returns the response."""
        path = self._object_path(ref, subresource) if subresource else self._collection_path(ref)
        return self._request("POST", path, body=body, field_manager=_FIELD_MANAGER)

    def patch(self, ref: ObjectRef, body: Object, subresource: str = "") -> Object:
        """Sends a JSON merge patch, and returns the patched object."""
        path, content_type = self._object_path(ref, subresource), "application/merge-patch+json"
        return self._request("PATCH", path, body=body, content_type=content_type, field_manager=_FIELD_MANAGER)

    def delete(self, ref: ObjectRef, options: Object | None = None) -> None:
        """Deletes with these `DeleteOptions`. It is no error if the object is already gone."""
        self._request_if_found("DELETE", self._object_path(ref), body=options)

    def _list(self, ref: ObjectRef) -> Object:
        items: list[Object] = []
        path, position = self._collection_path(ref), None
        while True:
            page = self._read(ref, path, **_selectors(ref), limit=_PAGE_SIZE, _continue=position)
            if page is None:
                raise self._unserved(ref)
            items.extend(each(page))
            if not (position := page["metadata"].get("continue")):
                return page | {"items": items}

    def _read(self, ref: ObjectRef, path: str, **options: Any) -> Object | None:
        """A version that is served no longer has the status of a missing object, and must not pass for one."""
        try:
            return self._request("GET", path, **options)
        except ApiException as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise
            with suppress(ValueError, LookupError, TypeError):
                if json.loads(refusal.body or "")["details"]["name"]:
                    return None
        raise self._unserved(ref)

    def _unserved(self, ref: ObjectRef) -> LookupError:
        """Also forgets what discovery has said of the kind."""
        self._resources[self._preferred.pop((ref.group, ref.kind), ref.api_version)] = []
        self._resources[ref.api_version] = []
        return LookupError(f"the cluster serves no {ref.kind} in {ref.api_version}")

    def _read_resources(self, api_version: str) -> list[Object]:
        resources: list[Object] = (self._request_if_found("GET", _group_path(api_version)) or {}).get("resources", [])
        self._resources[api_version] = resources
        return resources

    def _versions(self, group: str) -> list[str]:
        """The preferred one comes first."""
        if not group:
            return ["v1"]
        served = self._request_if_found("GET", f"/apis/{quote(group, safe='')}")
        return [it["groupVersion"] for it in (served["preferredVersion"], *served["versions"])] if served else []

    def _object_path(self, ref: ObjectRef, subresource: str = "") -> str:
        if not ref.name:  # Without one, a delete would take the whole collection.
            raise ValueError(f"the reference to a {ref.kind} needs a name")
        return "/".join(filter(None, (self._collection_path(ref), quote(ref.name, safe=""), subresource)))

    def _collection_path(self, ref: ObjectRef) -> str:
        ref = self.resolve(ref)
        resource = self._resource(ref)
        scope = f"/namespaces/{quote(ref.namespace, safe='')}" if ref.namespace and resource["namespaced"] else ""
        return f"{_group_path(ref.api_version)}{scope}/{resource['name']}"

    def _resource(self, ref: ObjectRef) -> Object:
        def known() -> Object | None:
            served = self._resources.get(ref.api_version, ())
            return next((each for each in served if each["kind"] == ref.kind and "/" not in each["name"]), None)

        if not known():
            self._read_resources(ref.api_version)
        if resource := known():
            return resource
        raise LookupError(f"the cluster serves no {ref.kind} in {ref.api_version}")

    def _request(self, method: str, path: str, **options: Any) -> Object:
        timeouts = (self._timeout, self._timeout)
        response = self._client.request(
            method, path, serializer=lambda _, obj: obj, _request_timeout=timeouts, **options
        )
        if not isinstance(response, dict):
            raise ApiException(
                status=HTTPStatus.BAD_GATEWAY, reason=f"the response to {method} {path} is no JSON object"
            )
        return response

    def _request_if_found(self, method: str, path: str, **options: Any) -> Object | None:
        try:
            return self._request(method, path, **options)
        except ApiException as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                return None
            raise


class AsyncKube:
    """One cluster, for `AsyncClient`: the methods of a `Kube`, each run in a worker thread."""

    def __init__(self, kube: Kube) -> None:
        self._kube = kube

    async def version(self) -> str:
        """See `Kube.version`."""
        return await asyncio.to_thread(self._kube.version)

    async def groups(self) -> list[str]:
        """See `Kube.groups`."""
        return await asyncio.to_thread(self._kube.groups)

    async def discover(self, api_version: str) -> list[Resource]:
        """See `Kube.discover`."""
        return await asyncio.to_thread(self._kube.discover, api_version)

    async def get(self, ref: ObjectRef, subresource: str = "") -> Object | None:
        """See `Kube.get`."""
        return await asyncio.to_thread(self._kube.get, ref, subresource)

    async def find(self, ref: ObjectRef, selector: str | Object = "") -> list[Object]:
        """See `Kube.find`."""
        return await asyncio.to_thread(self._kube.find, ref, selector)

    async def watch(self, ref: ObjectRef) -> AsyncGenerator[tuple[str, Object], None]:
        """See `Kube.watch`. It has a thread of its own, which ends when the generator is closed."""
        loop, closed = asyncio.get_running_loop(), threading.Event()
        events: asyncio.Queue[tuple[str, Object] | Exception] = asyncio.Queue()
        response: Any = None

        def opened(latest: Any) -> None:
            nonlocal response
            response = latest
            if closed.is_set():
                raise ConnectionAbortedError

        def follow() -> None:
            try:
                for event in self._kube._watch(ref, opened):
                    if closed.is_set():
                        return
                    loop.call_soon_threadsafe(events.put_nowait, event)
            except Exception as failure:
                with suppress(RuntimeError):  # The loop has ended.
                    loop.call_soon_threadsafe(events.put_nowait, failure)

        threading.Thread(target=follow, name=f"watch {ref}", daemon=True).start()
        try:
            while not isinstance(event := await events.get(), Exception):
                yield event
            raise event
        finally:
            closed.set()
            with suppress(AttributeError, OSError):  # Closing the response would wait for the thread that reads it.
                response.connection.sock.shutdown(socket.SHUT_RDWR)

    async def resolve(self, ref: ObjectRef) -> ObjectRef:
        """See `Kube.resolve`."""
        return await asyncio.to_thread(self._kube.resolve, ref)

    async def look_up(self, need: ObjectRef) -> list[Object]:
        """See `Kube.look_up`."""
        return await asyncio.to_thread(self._kube.look_up, need)

    async def create(self, ref: ObjectRef, body: Object, subresource: str = "") -> Object:
        """See `Kube.create`."""
        return await asyncio.to_thread(self._kube.create, ref, body, subresource)

    async def patch(self, ref: ObjectRef, body: Object, subresource: str = "") -> Object:
        """See `Kube.patch`."""
        return await asyncio.to_thread(self._kube.patch, ref, body, subresource)

    async def delete(self, ref: ObjectRef, options: Object | None = None) -> None:
        """See `Kube.delete`."""
        await asyncio.to_thread(self._kube.delete, ref, options)


def _settings() -> Configuration:
    settings = Configuration()
    settings.connection_pool_maxsize = 1024  # Each watch has a connection, and a full pool warns when one ends.
    return settings


def _selectors(ref: ObjectRef) -> dict[str, str]:
    name = re.sub(r"[\\,=]", r"\\\g<0>", ref.name)
    return {"label_selector": ref.label_selector} | ({"field_selector": f"metadata.name={name}"} if name else {})


def _group_path(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


class _CompactBodies:
    """Stands before a connection pool, and undoes the escapes that the `kubernetes` package gives all but ASCII."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool

    def request(self, *args: Any, **options: Any) -> Any:
        if isinstance(options.get("body"), str):
            options["body"] = dump(json.loads(options["body"]))
        return self._pool.request(*args, **options)


def _with_compact_bodies(api_client: ApiClient) -> Any:
    """The caller's own client stays as it is."""
    ours: Any = copy.copy(api_client)
    ours.rest_client = copy.copy(ours.rest_client)
    ours.rest_client.pool_manager = _CompactBodies(ours.rest_client.pool_manager)
    return ours
