"""The one exception that a call raises."""

from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from .v1 import translator_pb2 as pb

_CODES = {code.value[0]: code for code in grpc.StatusCode}


class Error(Exception):
    """A call failed. Branch on `reason` or `code`, never on the text.

    Attributes:
        code: The gRPC status.
        message: For people: what is wrong, and the way out.
        reason: The service's stable reason, such as `NOT_OURS`. Empty if the service did not answer.
        field: The path of the offending field, such as `object.spec.volumes[0].name`, or empty.
        retry_after: The seconds that the service asked the caller to wait, if it did.
    """

    def __init__(
        self, code: grpc.StatusCode, message: str, reason: str = "", field: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(code, message, reason, field, retry_after)
        self.code = code
        self.message = message
        self.reason = reason
        self.field = field
        self.retry_after = retry_after

    @property
    def temporary(self) -> bool:
        """Whether the same call may succeed later, with nothing else changed."""
        passing = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
        return self.code in passing or self.retry_after is not None

    def __str__(self) -> str:
        return f"{self.reason or self.code.name}: {self.message}"


def from_call(failure: grpc.RpcError) -> Error:
    """Reads the status of a blocking or an asyncio call, with its details."""
    info = error_details_pb2.ErrorInfo()
    bad_request = error_details_pb2.BadRequest()
    retry = error_details_pb2.RetryInfo()
    trailers: Any = failure.trailing_metadata() or ()
    details = next((value for key, value in trailers if key == "grpc-status-details-bin"), b"")
    try:
        for detail in status_pb2.Status.FromString(details).details:
            for known in (info, bad_request, retry):
                detail.Unpack(known)
    except DecodeError:
        pass  # Something between here and the service wrote them. The code and the message still stand.
    field = next((violation.field for violation in bad_request.field_violations), info.metadata.get("field", ""))
    delay = retry.retry_delay.ToTimedelta().total_seconds() if retry.HasField("retry_delay") else None
    return Error(failure.code(), failure.details() or "", info.reason, field, delay)


def from_item(item: pb.ItemError) -> Error:
    """The refusal of one item of a batch."""
    return Error(_CODES.get(item.code, grpc.StatusCode.UNKNOWN), item.message, item.reason, item.field)
