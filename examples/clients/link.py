"""Links one sentence over HTTP, with only the standard library."""

import json
import os
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("LINKFLEET_URL", "http://localhost:8080")
TOKEN = os.environ.get("LINKFLEET_TOKEN", "")


def link(texts: list[str], retries: int = 5) -> Any:
    """Returns a document for each text. It waits and tries again if the server is busy."""
    body = json.dumps({"documents": [{"text": text} for text in texts]}).encode()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    try:
        with urlopen(Request(f"{URL}/v1/link", body, headers)) as response:
            return json.load(response)["documents"]
    except HTTPError as error:
        if retries == 0 or "Retry-After" not in error.headers:
            raise RuntimeError(error.read().decode()) from error
        time.sleep(int(error.headers["Retry-After"]))
        return link(texts, retries - 1)


if __name__ == "__main__":
    for mention in link(["Marie Curie was born in Warsaw."])[0]["mentions"]:
        print(mention["text"], mention["entity"], mention["score"], sep="\t")
