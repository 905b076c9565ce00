"""Starts one real server for all the tests. It wants a token, except on the faces that are opened."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOKEN = "token-of-the-tests"


@dataclass
class Server:
    url: str
    grpc: str
    token: str = TOKEN
    checkout: Path = ROOT


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder, linkfleet = tmp_path_factory.mktemp("server"), ROOT / "bin/linkfleet"
    (folder / "tokens").write_text(TOKEN)
    subprocess.run([linkfleet, "index", "build", "--kb", ROOT / "router/api/testdata/kb.jsonl", "--out", "index"], cwd=folder, check=True)
    flags = "--index index --http 127.0.0.1:0 --grpc 127.0.0.1:0 --token-file tokens --open spotlight --open nif --open reconcile"
    with subprocess.Popen([linkfleet, "serve", *flags.split()], cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        try:
            addresses = {}
            for line in process.stderr:
                if line.startswith("Serving "):
                    addresses[line.split()[1]] = line.split()[-1]
                if len(addresses) == 2:
                    break
            yield Server(f"http://{addresses['HTTP']}", addresses["gRPC"])
        finally:
            process.terminate()
        log = process.stderr.read()
    assert not any(private in log for private in (TOKEN, "Lagos", "Curie", "panic")), log
