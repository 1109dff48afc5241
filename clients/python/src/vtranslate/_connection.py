"""A channel to the service, and what every call on it goes through: identity, deadline and retries."""

import ipaddress
import json
import os
import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import grpc
from google.protobuf.message import Message

from . import _wire
from ._bridge import MaybeAwaitable, result_of
from ._errors import Error, from_call
from ._generations import Generations
from ._messages import Cluster, Revision
from .v1 import translator_pb2 as pb
from .v1.translator_pb2_grpc import TranslatorServiceStub

ChannelT = TypeVar("ChannelT")
Options: TypeAlias = Sequence[tuple[str, int | str]]
Work: TypeAlias = Callable[[], Coroutine[Any, Any, None]]

_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0
_PROBE_PERIOD, _PROBE_TIMEOUT = 0.5, 2.0

_OPTIONS: Options = (
    # A Service balances connections, not calls: connect to every address of a headless one.
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    # Otherwise a new channel would share the connections of the others.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.dns_min_time_between_resolutions_ms", 5_000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Notices a replica whose node has vanished.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    # The answer to a batch is larger than the request, whose size the server limits.
    ("grpc.max_receive_message_length", -1),
)


class Connection(ABC, Generic[ChannelT]):
    """The part of a client that knows gRPC."""

    def __init__(
        self,
        address: str,
        *,
        tenant: str,
        cluster: Cluster | None = None,
        tls: bool = False,
        ca_file: str | os.PathLike[str] | None = None,
        cert_file: str | os.PathLike[str] | None = None,
        key_file: str | os.PathLike[str] | None = None,
        server_name: str | None = None,
        token_file: str | os.PathLike[str] | None = None,
        plaintext_token: bool = False,
        timeout: float = 10.0,
        on_revision_change: Callable[[Revision], object] | None = None,
    ) -> None:
        """Prepares a client for one tenant. It connects at the first call.

        Args:
            address: `HOST:PORT`, or any gRPC target. Calls go in turn to all of its addresses.
            tenant: `NAMESPACE/NAME`: the virtual cluster's namespace on the host, and its name.
            cluster: Facts about the two clusters. A new Pod is only previewed without them.
            tls: Uses TLS with gRPC's default roots. The next four turn it on too.
            ca_file: The PEM certificates to trust instead. The PEM files may rotate.
            cert_file: The client's PEM certificate, for a proxy that asks for one.
            key_file: That certificate's key.
            server_name: The name in the server's certificate, if it is not the one in `address`.
            token_file: A ServiceAccount token. It is read for each call, so it may rotate.
            plaintext_token: Sends the token without TLS beyond loopback, as inside a service mesh.
            timeout: The seconds that one call may take, retries included.
            on_revision_change: Is called when an answer's digest differs from the one before, or the rules were rolled
                back: sync everything again. It must not block.
        """
        names = re.fullmatch(f"({_DNS_LABEL})/({_DNS_LABEL})", tenant)
        if not names:
            raise ValueError(f"tenant must be NAMESPACE/NAME, two DNS labels such as team-a/dev, not {tenant!r}")
        if not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}")
        if address.startswith(("http://", "https://")):
            raise ValueError(f"address must be HOST:PORT, not the URL {address!r}; tls=True turns on TLS")
        if bool(cert_file) != bool(key_file):
            raise ValueError("a client certificate needs both cert_file and key_file")
        self._uses_tls = bool(tls or ca_file or cert_file or server_name)
        if token_file and not (self._uses_tls or plaintext_token or _is_loopback(address)):
            raise ValueError(f"the token would go to {address} in the clear: set ca_file, tls or plaintext_token")

        self._tenant = (("x-tenant-namespace", names[1]), ("x-tenant-name", names[2]))
        self._cluster = _wire.cluster(cluster)
        self._token_file = Path(token_file) if token_file else None
        self._timeout = timeout
        self._generations = Generations(on_revision_change)
        self._pem_files = (ca_file, key_file, cert_file)
        self._pems = self._read_pems()
        self._metadata()  # A wrong token file is an error now, not at the first call.
        options = (*_OPTIONS, ("grpc.ssl_target_name_override", server_name)) if server_name else _OPTIONS
        self._address, self._options = address, options
        self._channel = self._dial()
        self._stub = TranslatorServiceStub(self._channel)
        self._searching = threading.Lock()
        self._closed = False

    @abstractmethod
    def _open(self, address: str, credentials: grpc.ChannelCredentials | None, options: Options) -> ChannelT: ...

    @abstractmethod
    def _close(self, channel: ChannelT) -> MaybeAwaitable[None]: ...

    @abstractmethod
    def _sleep(self, seconds: float) -> MaybeAwaitable[None]: ...

    @abstractmethod
    def _spawn(self, work: Work) -> None: ...

    def _read_pems(self) -> tuple[bytes | None, ...]:
        return tuple(Path(file).read_bytes() if file else None for file in self._pem_files)

    def _dial(self) -> ChannelT:
        credentials = grpc.ssl_channel_credentials(*self._pems) if self._uses_tls else None
        return self._open(self._address, credentials, self._options)

    def _follow_rotation(self) -> None:
        """A channel keeps the PEMs that it was made with, so new ones need a new channel."""
        with suppress(OSError):  # While a file is being replaced, the last one stands.
            if (pems := self._read_pems()) != self._pems and not self._closed:
                self._pems = pems
                self._move_to(self._dial())

    def _move_to(self, channel: ChannelT) -> None:
        old, self._channel, self._stub = self._channel, channel, TranslatorServiceStub(channel)
        self._spawn(lambda: self._retire(old))

    async def _call(self, method: str, request: Message, timeout: float | None) -> Any:
        """Calls until there is a fresh answer, a lasting refusal, or no time left. No call has side effects."""
        deadline = time.monotonic() + (self._timeout if timeout is None else timeout)
        backoff = _FIRST_PAUSE
        last_refusal = None
        while True:
            try:
                return await self._attempt(getattr(self._stub, method), request, deadline)
            except Error as error:
                if self._generations.in_doubt and self._searching.acquire(blocking=False):
                    self._spawn(self._search_while_in_doubt)
                if error.code is grpc.StatusCode.UNAVAILABLE:
                    self._follow_rotation()
                if error.code is grpc.StatusCode.DEADLINE_EXCEEDED and last_refusal:
                    raise last_refusal from None  # It says why the time went.
                pause = (error.retry_after or 0) + backoff * random.uniform(0.5, 1)
                if not error.temporary or time.monotonic() + pause >= deadline:
                    raise
                last_refusal = error
            await result_of(self._sleep(pause))
            backoff = min(2 * backoff, _LONGEST_PAUSE)

    async def _attempt(self, method: Any, request: Message, deadline: float, *, is_probe: bool = False) -> Any:
        try:
            response = await result_of(method(request, metadata=self._metadata(), timeout=deadline - time.monotonic()))
        except grpc.RpcError as failure:
            raise from_call(failure) from None
        if revision := _revision_of(response):
            self._generations.admit(_wire.read(Revision, revision), time.monotonic(), is_probe=is_probe)
        return response

    async def _search_while_in_doubt(self) -> None:
        """Goes on also if no more calls are made: only asking tells a rollout from a rollback."""
        try:
            while True:
                await result_of(self._sleep(_PROBE_PERIOD))
                if self._closed or not self._generations.in_doubt:
                    return
                if not await self._has_newest(self._channel, is_probe=False):
                    await self._try_new_channel()
        finally:
            self._searching.release()

    async def _try_new_channel(self) -> None:
        """Behind a cluster IP, only this reaches another replica. If that has the newest rules, calls move there."""
        channel, moved = self._dial(), False
        try:
            moved = await self._has_newest(channel, is_probe=True) and not self._closed
        finally:
            if not moved:
                await result_of(self._close(channel))
        if moved:
            self._move_to(channel)

    async def _retire(self, channel: ChannelT) -> None:
        try:
            await result_of(self._sleep(self._timeout))  # For the calls on it to end.
        finally:
            await result_of(self._close(channel))

    async def _has_newest(self, channel: ChannelT, *, is_probe: bool) -> bool:
        try:
            method, deadline = TranslatorServiceStub(channel).GetTenant, time.monotonic() + _PROBE_TIMEOUT
            await self._attempt(method, pb.GetTenantRequest(), deadline, is_probe=is_probe)
        except (Error, OSError, ValueError):  # A bad token file or a closed client is for the calls to report.
            return False
        return True

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        if not self._token_file:
            return self._tenant
        token = self._token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise ValueError(f"{self._token_file} must hold one token and nothing else")
        return (*self._tenant, ("authorization", f"Bearer {token}"))


def _revision_of(response: Message) -> pb.Revision | None:
    if isinstance(response, pb.BatchTranslateObjectsResponse):
        return next((result.response.revision for result in response.results if result.HasField("response")), None)
    return getattr(response, "revision", None)


def _is_loopback(address: str) -> bool:
    host = address.removeprefix("dns:///").rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
