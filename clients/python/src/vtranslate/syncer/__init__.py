"""Keeps a virtual cluster and its host in step: it watches, looks up, sends and writes, and the service decides.

It needs the extra `kubernetes`, and logs to the logger `vtranslate.syncer`.
"""

from ._kinds import Kind
from ._syncers import AsyncSyncer, Syncer

__all__ = ["AsyncSyncer", "Kind", "Syncer"]
