"""pytest loads this by itself. It adds a screenshot and the replay of each launched game to a failure's report.

A fixture's `with` block never hears that its test failed, so `launch` cannot do this alone.
"""

import sys
from collections.abc import Generator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not (report.failed and (testing := sys.modules.get("debugserver.testing"))):
        return
    for game in list(testing.open_games):
        evidence = game.keep_evidence()
        if hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("tecs", evidence)
        else:
            report.sections.append(("tecs", evidence))
