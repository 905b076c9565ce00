"""Our own API: its description, and the examples."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import Server


def test_the_server_is_as_its_openapi_file_says(server: Server, tmp_path: Path) -> None:
    command = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{server.url}/openapi.yaml", "--header", f"Authorization: Bearer {server.token}"]
    options = ["--seed=1", "--max-examples=300", "--suppress-health-check=too_slow"]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py")), "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([*command, *options], cwd=tmp_path, env=os.environ | hooks, check=True)


@pytest.mark.parametrize("command", [["./link.sh"], [sys.executable, "link.py"], ["go", "run", "./stream"]], ids=["curl", "python", "go"])
def test_example(server: Server, command: list[str]) -> None:
    def run(token: str) -> subprocess.CompletedProcess[str]:
        settings = os.environ | {"LINKFLEET_URL": server.url, "LINKFLEET_GRPC": server.grpc, "LINKFLEET_TOKEN": token}
        folder = server.checkout / "examples/clients"
        return subprocess.run(command, cwd=folder, env=settings, input="Marie Curie was born in Warsaw.\n", capture_output=True, text=True, check=False)

    good, bad = run(server.token), run("wrong")
    assert good.returncode == 0 and "Q7186" in good.stdout and "Q270" in good.stdout, good
    assert bad.returncode != 0 and "needs a valid token" in bad.stdout + bad.stderr, bad
