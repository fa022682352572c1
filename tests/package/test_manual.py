"""The manual says what the programs do."""

import pathlib
import re
import subprocess

import pytest

from tool_support import program

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_options_page_holds_the_help_as_it_is_printed():
    printed = subprocess.check_output([program("memleased"), "--help"], text=True)
    shown = (ROOT / "docs/options.md").read_text().split("```")[1]
    assert shown.split()[1:] == printed.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-")
                              for text in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_readmes_lease_stops_a_stale_set(serve):
    blocks = (ROOT / "README.md").read_text().split("```")
    script = next(block for block in blocks if "lease-set" in block).removeprefix("sh")
    port = serve(program("memleased"))
    printed = subprocess.check_output(["bash", "-c", script.replace("11211", str(port))], text=True)
    assert printed.split() == re.findall(r"# ([A-Z_]+)", script)


@pytest.mark.parametrize("name, role", [("cache", "cache"), ("gutter", "gutter")])
def test_the_example_configs_start(serve, name, role):
    port = serve(program("memleased"), "--config", ROOT / f"config/{name}.conf")
    stats = subprocess.check_output([program("memlease"), "-s", f"127.0.0.1:{port}", "stats"])
    assert re.search(rb"role\s+%s" % role.encode(), stats)
