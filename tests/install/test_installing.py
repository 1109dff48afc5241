"""Follows docs/installing.md, away from the checkout. tests/cluster/chart.rs installs the packaged chart."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHOP = ROOT / "examples/rules/samples/shop.yaml"
HOST_NAME = "web-x-shop-x-blue"

PYTHON_PROGRAM = """
import sys, vtranslate
assert vtranslate.__file__.startswith(sys.prefix)
with vtranslate.Client(sys.argv[1], tenant="team-a/blue", timeout=60) as client:
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web", "namespace": "shop"}}
    print(client.translate(settings).object["metadata"]["name"])
"""

# The docs build everything, and optimised. This takes the debug profile, whose dependencies are compiled already.
QUICK_CARGO = """#!/bin/bash
if [[ $1 == install ]]; then set -- "$@" --debug; fi
for argument; do [[ $argument == --release ]] || kept+=("$argument"); done
exec "{cargo}" "${{kept[@]}}"
"""


def documented(heading):
    """The script in the `sh` block below a heading."""
    section = (ROOT / "docs/installing.md").read_text().split(f"\n{heading}\n")[1]
    return section.split("```sh\n")[1].split("```")[0]


def shell(script, cwd, **variables):
    command = ["bash", "-euo", "pipefail", "-c", script]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of the working tree as it stands, without what git ignores."""
    clone = tmp_path_factory.mktemp("clone")
    for name in shell("git ls-files --cached --others --exclude-standard", ROOT).splitlines():
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    identity = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    shell(f"git init --quiet && git add . && git {identity} commit --quiet --message All", clone)
    return clone


@pytest.fixture(scope="session")
def dist(clone):
    # The helm on PATH will do, so that the clone installs none of its own.
    shell(documented("## Build the packages"), clone, PINNED_TOOLS="")
    return clone / "dist"


@pytest.fixture
def downloads(dist, tmp_path):
    return shutil.copytree(dist, tmp_path / "downloads")


@pytest.fixture(scope="session")
def quick_path(tmp_path_factory):
    wrapper = tmp_path_factory.mktemp("wrapper") / "cargo"
    wrapper.write_text(QUICK_CARGO.format(cargo=shutil.which("cargo")))
    wrapper.chmod(0o755)
    return f"{wrapper.parent}:{os.environ['PATH']}"


@pytest.fixture
def cargo(quick_path, tmp_path):
    """Variables under which cargo starts from a copy of the checkout's dependencies, and leaves the checkout alone."""
    target = tmp_path / "target"
    for part in (".fingerprint", "build", "deps"):
        ours = shutil.ignore_patterns("vtranslate*", "libvtranslate*", "service-*", "cluster-*")
        shutil.copytree(ROOT / "target/debug" / part, target / "debug" / part, ignore=ours)
    yield {"PATH": quick_path, "CARGO_TARGET_DIR": target, "CARGO_INSTALL_ROOT": tmp_path, "CARGO_INCREMENTAL": 0}
    shutil.rmtree(target)


@pytest.fixture(scope="session")
def service(quick_path):
    """The address of what `make run` starts in the checkout."""
    flags = "--listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 --log-format json"
    with subprocess.Popen(
        ["bash", "-c", documented("## Run the service")],
        cwd=ROOT,
        env=os.environ | {"ARGS": flags, "PATH": quick_path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as make:
        try:
            said = []
            for line in make.stdout:
                if '"serving"' in line:
                    break
                said.append(line)
            else:
                pytest.fail("".join(said))
            yield json.loads(line)["listen"]
        finally:
            os.killpg(make.pid, signal.SIGKILL)


def translates(binary):
    copies = shell('"$BINARY" translate --tenant team-a/blue -o json "$SHOP"', binary.parent, BINARY=binary, SHOP=SHOP)
    return [copy["metadata"]["name"] for copy in json.loads(copies)["items"]] == [HOST_NAME, HOST_NAME]


def test_the_checksums_cover_every_package(downloads):
    checked = shell(documented("### The checksums"), downloads).splitlines()
    packages = [file.name for file in downloads.iterdir() if file.name != "SHA256SUMS"]
    assert len(packages) == 4
    assert sorted(checked) == sorted(f"{package}: OK" for package in packages)


def test_cargo_installs_from_a_git_url(clone, cargo, tmp_path):
    shell(documented("## Install the command"), tmp_path, REPOSITORY=clone.as_uri(), **cargo)
    assert translates(tmp_path / "bin/vtranslate")


def test_cargo_installs_the_crate(downloads, cargo, tmp_path):
    shell(documented("### The crate"), downloads, **cargo)
    assert translates(tmp_path / "bin/vtranslate")


def test_the_wheel_calls_the_service(downloads, service):
    script = '"$PYTHON" -m venv venv\n. venv/bin/activate\n' + documented("### The Python client")
    script += f'python -c "$PROGRAM" {service}'
    assert shell(script, downloads, PYTHON=sys.executable, PROGRAM=PYTHON_PROGRAM, PYTHONPATH="").endswith(
        f"\n{HOST_NAME}\n"
    )


def test_a_go_program_calls_the_service(downloads, service):
    shutil.copy(Path(__file__).with_name("main.go.txt"), downloads / "main.go")
    script = "go mod init example.com/user\n" + documented("### The Go modules") + f"go run . {service}"
    assert shell(script, downloads) == f"{HOST_NAME}\n"
    for module in ("go-syncer", "vcluster-plugin"):
        # It fails if a package, or a file that one embeds, is missing.
        assert "vtranslate/clients/go\n" in shell(f"go -C vtranslate-go-*/{module} list -deps .", downloads)


def test_the_packaged_chart_has_all_but_the_examples(dist, clone):
    with tarfile.open(next(dist.glob("*.tgz"))) as chart:
        packaged = {name.removeprefix("vtranslate/") for name in chart.getnames()}
    assert packaged == set(shell("git ls-files ':!examples'", clone / "helm").splitlines())


def on_bare_machine(script, clone, tmp_path, **stand_ins):
    """What a script says where there is little more than make, and programs that print the given versions."""
    for program in ("bash", "dirname", "make", "sed", "sort"):
        (tmp_path / program).symlink_to(shutil.which(program))
    for program, version in stand_ins.items():
        (tmp_path / program).write_text(f"#!/bin/sh\necho '{version}'\n")
        (tmp_path / program).chmod(0o755)
    ran = subprocess.run(["bash", "-c", script], cwd=clone, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, ""), "nothing may start"
    return [line.split(" is missing")[0] for line in ran.stderr.splitlines() if " is missing" in line]


@pytest.mark.parametrize(
    ("heading", "missing"),
    [
        ("## Run the service", []),
        (
            "## Run the tests",
            ["Go 1.26.3 or later", "Python 3.11 or later", "Python with pip", "micromamba", "git", "openssl"],
        ),
        ("## Build the packages", ["Python with pip", "git", "tar", "sha256sum"]),
    ],
)
def test_a_bare_machine_hears_of_all_that_it_lacks(heading, missing, clone, tmp_path):
    assert on_bare_machine(documented(heading), clone, tmp_path) == ["Rust 1.95 or later", "A C compiler", *missing]


def test_versions_are_compared_as_numbers(clone, tmp_path):
    versions = {"cargo": "cargo 1.100.0", "cc": "", "go": "go version go1.26.2 linux/amd64", "python3": "Python 3.9.2"}
    missing = on_bare_machine("make test", clone, tmp_path, **versions)
    assert missing == ["Go 1.26.3 or later", "Python 3.11 or later", "micromamba", "git", "openssl"]
