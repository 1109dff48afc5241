"""Says what a syncer syncs."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from .._objects import Object


@dataclass(frozen=True)
class Kind:
    """A kind that a syncer watches on both sides.

    Attributes:
        when: Picks the objects that are synced although nothing uses them and they have no copy. The default is all.
        cluster_scoped: Whether its objects have no namespace.
        mirrored: Whether the host's objects are the source, and have the same names on both sides, as Nodes do.
    """

    api_version: str
    kind: str
    _: KW_ONLY
    when: Callable[[Object], bool] = lambda _: True
    cluster_scoped: bool = False
    mirrored: bool = False
