import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "forward-fast True"), ("docs/grpc.md", "backward velocity\nbackward \n")],
)
def test_the_python_examples_run(page, printed, server, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    exec(code.replace("127.0.0.1:50051", server), {})
    assert printed in capsys.readouterr().out


def test_every_link_leads_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text())
    ]
    local = [page.parent / link for page, link in links if "://" not in link]
    assert local
    assert [path for path in local if not path.exists()] == []
