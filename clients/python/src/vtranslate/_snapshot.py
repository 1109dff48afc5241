"""Cuts a host's objects down to what `check_scheduling` reads."""

import json
from importlib import resources

from ._messages import Tenant
from ._objects import Object, Objects, each
from ._shapes import shape_of, trim


def trim_snapshot(host: Objects, tenant: Tenant | None = None) -> list[Object]:
    """The host's objects with only the fields that scheduling reads.

    No environment, command or annotation of a pod stays. Kinds that are not read come back whole. `check_scheduling`
    trims by itself; use this to keep a snapshot small between calls. The result shares its values with the argument.

    The fields are the `snapshot` of `tenant`. Without it, they are what the service of this package's release answers.
    """
    if tenant and tenant.snapshot:
        fields = {read.kind: read.fields for read in tenant.snapshot}
    else:
        fields = json.loads(resources.files(__package__).joinpath("snapshot.json").read_bytes())
    shapes = {kind: shape_of(tuple(paths)) for kind, paths in fields.items() if paths}
    return [trim(obj, shapes.get(obj.get("kind", ""))) for obj in each(host)]
