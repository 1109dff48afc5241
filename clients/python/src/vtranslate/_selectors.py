"""Label selectors, in Kubernetes' string form and as they stand in a spec."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from ._objects import Object

_TERM = re.compile(r"\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^()]*)\))?\s*")


def as_text(selector: Object) -> str:
    """The string form of a spec's selector."""
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    terms = [f"{key}={value}" for key, value in (selector.get("matchLabels") or {}).items()]
    for term in selector.get("matchExpressions") or ():
        terms.append(forms[term["operator"]].format(term["key"], ",".join(term.get("values") or ())))
    return ",".join(terms)


def selects(selector: str, obj: Object) -> bool:
    """Whether an object has the labels that a selector asks for."""
    return matcher(selector)(obj["metadata"].get("labels") or {})


@lru_cache(maxsize=1024)
def matcher(selector: str) -> Callable[[Mapping[str, str]], bool]:
    """Tests labels against a selector. A term that cannot be read matches all, since sending more is never wrong."""
    terms = []
    for text in re.findall(r"(?:\([^()]*\)|[^,])+", selector):
        if term := _TERM.fullmatch(text):
            absent, key, comparison, value, membership, values = term.groups()
            among = {each.strip() for each in (values or value or "").split(",")} if comparison or membership else None
            terms.append((key, among, bool(absent) or comparison == "!=" or membership == "notin"))
    return lambda labels: all(
        (key in labels and (among is None or labels[key] in among)) != negated for key, among, negated in terms
    )
