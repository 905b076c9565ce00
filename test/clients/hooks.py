"""Tells schemathesis of the rules that a JSON schema cannot state. All its checks stay on."""

import re
from typing import Any

import schemathesis
from schemathesis.core.failures import ServerError
from schemathesis.openapi.checks import RejectedPositiveData

FIELDS_DO_NOT_FIT = re.compile(r"mentions\[\d+\] runs from|none to detect|goes with neither|a bare name has no mentions")


@schemathesis.hook
def filter_failure(_context: Any, failure: Any, case: Any, response: Any) -> bool:
    if isinstance(failure, RejectedPositiveData):
        return not FIELDS_DO_NOT_FIT.search(response.text)
    if isinstance(failure, ServerError):  # The caller asked for this one.
        return not (response.status_code == 504 and float(case.headers["Linkfleet-Timeout"]) < 60)
    return True
