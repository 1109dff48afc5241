"""The README's examples print what their last line says."""

import re

import pytest
from support import PACKAGE, eventually

from vtranslate import ObjectRef

EXAMPLES = re.findall(
    r"```python\n(.*?)^# ([^\n]*)\n```", (PACKAGE / "README.md").read_text(), re.DOTALL | re.MULTILINE
)


def test_every_example_is_found():
    assert len(EXAMPLES) == (PACKAGE / "README.md").read_text().count("```python")


@pytest.mark.usefixtures("host")
@pytest.mark.parametrize(("code", "output"), EXAMPLES, ids=[output for _, output in EXAMPLES])
def test_example(code, output, service, kubeconfigs, virtual, capsys):
    eventually(lambda: virtual.get(ObjectRef("v1", "ConfigMap", "default", "kube-root-ca.crt")))
    for side, path in kubeconfigs.items():
        code = code.replace(f"{side}.kubeconfig", str(path))
    exec(code.replace("localhost:50051", service.address), {})
    assert capsys.readouterr().out == f"{output}\n"
