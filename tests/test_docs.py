"""The manual's code runs, its excerpts are true to their files, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import debugserver
import tecs
from tecs import introspect, runif

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
BLOCK = re.compile(r"(?:<!-- from: (\S+) -->\n)?```python\n(.*?)```", re.DOTALL)
BLOCKS = {page: BLOCK.findall(text) for page, text in PAGES.items()}


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def squeezed(code):
    return "\n".join(line.strip() for line in code.splitlines() if line.strip())


@pytest.mark.parametrize("page", [page for page, blocks in BLOCKS.items() if any(not source for source, _ in blocks)])
def test_a_pages_code_runs_from_top_to_bottom(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(code for source, code in BLOCKS[page] if not source), "utf-8")
    ran = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_excerpts_are_true_to_their_files():
    excerpts = [(source, code) for blocks in BLOCKS.values() for source, code in blocks if source]
    assert excerpts
    for source, code in excerpts:
        assert squeezed(code) in squeezed((ROOT / source).read_text("utf-8")), source


def test_links_lead_somewhere():
    broken = []
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = (ROOT / page).parent / target if target else ROOT / page
            if not path.exists() or (anchor and anchor not in anchors_of(path)):
                broken.append(f"{page} links to {target}#{anchor}")
    assert not broken


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if page.startswith("docs") and Path(page).as_posix() not in PAGES["README.md"]] == []


def test_every_export_is_in_the_manual():
    words = set(re.findall(r"\w+", " ".join(PAGES.values())))
    exports = {name for module in (tecs, runif, introspect, debugserver) for name in module.__all__}
    methods = {name for name in dir(tecs.World) if not name.startswith("_")}
    assert (exports | methods) - words == set()
