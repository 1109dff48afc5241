"""The package as its users get it: installed by pip into an empty environment, away from the checkout."""

import shutil
import subprocess
import sys

import pytest
from support import PACKAGE

PROGRAM = """
import importlib.resources, importlib.util, sys, vtranslate
assert vtranslate.__file__.startswith(sys.prefix)
assert importlib.resources.files("vtranslate").joinpath("py.typed").is_file()
assert not importlib.util.find_spec("grpc_tools") and not importlib.util.find_spec("kubernetes")
with vtranslate.Client(sys.argv[1], tenant="team-a/dev", timeout=60) as client:
    print(client.host_names([vtranslate.ObjectRef("v1", "Pod", "shop", "web")])[0])
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(directory):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", directory, PACKAGE, cwd=directory)
    return next(directory.glob("*.whl"))


def git_url(directory):
    repository = directory / "repository"
    shutil.copytree(PACKAGE, repository / "clients/python", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "The package"]):
        run("git", *identity, *step, cwd=repository)
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_calls_the_service(source, service, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "--quiet", source(tmp_path), cwd=tmp_path)
    assert run("venv/bin/python", "-c", PROGRAM, service.address, cwd=tmp_path) == "Pod team-a/web-x-shop-x-dev\n"


def test_the_readmes_command_installs_the_syncer(tmp_path):
    section = (PACKAGE / "README.md").read_text().partition("# vtranslate for Python")[2]
    command = section.partition("```sh\n")[2].partition("```")[0]
    shutil.copytree(PACKAGE, tmp_path / "clients/python", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("sh", "-ec", f". venv/bin/activate; export PIP_COMPILE=0\n{command}", cwd=tmp_path)
    run("venv/bin/python", "-c", "import vtranslate.kube, vtranslate.syncer", cwd=tmp_path)


def test_a_type_checker_sees_both_clients_signatures(tmp_path):
    (tmp_path / "user.py").write_text(
        "import vtranslate\n"
        "async def use(blocking: vtranslate.Client, waiting: vtranslate.AsyncClient) -> None:\n"
        "    reveal_type(blocking.translate({}, explain=True).action)\n"
        "    reveal_type((await waiting.translate({}, explain=True)).action)\n"
        "    blocking.translate({}, explain='yes')\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert checked.stdout.count('Revealed type is "vtranslate._messages.Action"') == 2
    assert 'user.py:5: error: Argument "explain"' in checked.stdout
    assert "Found 1 error" in checked.stdout
