import re
import runpy

from support.programs import ROOT


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]():
        assert page.read_text(encoding="utf-8") == text, "Run: python docs/generate.py"


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!\w+:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
