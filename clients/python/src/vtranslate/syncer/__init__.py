"""Keeps a virtual cluster and its host in step: it watches, looks up, sends and writes, and the service decides.

It needs the extra `kubernetes`, and logs to the logger `vtranslate.syncer`.
"""

from ._lease import LeaseLostError
from ._status import Status, Stoppage
from ._syncers import AsyncSyncer, Syncer

__all__ = ["AsyncSyncer", "LeaseLostError", "Status", "Stoppage", "Syncer"]
