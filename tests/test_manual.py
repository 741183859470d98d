"""Every example in the manual runs as shown, and every link in it leads somewhere."""

from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from tests.manual import DOCS, ROOT, Page

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
read = cache(Page)


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(ROOT)))


@each([path for path in PAGES if "```" in path.read_text(encoding="utf-8")])
def test_the_examples_run_as_shown(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read(path).run()


def leads_somewhere(link, page):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = (page.parent / unquote(url.path)).resolve() if url.path else page
    return target.exists() and (not url.fragment or url.fragment in read(target).anchors)


def test_every_link_and_anchor_resolves():
    others = [ROOT / "CHANGELOG.md", ROOT / "reports/README.md", *ROOT.glob("specs/**/*.md")]
    links = [(link, page) for page in PAGES + others for link in read(page).links]
    assert len(links) > len(PAGES)
    assert [f"{page.name}: {link}" for link, page in links if not leads_somewhere(link, page)] == []


def test_the_contents_list_every_page():
    listed = {urlsplit(link).path for link in read(DOCS / "README.md").links}
    assert {path.name for path in PAGES} - listed <= {"README.md"}


@pytest.mark.parametrize(
    ("example", "complaint"),
    [
        ("```\nverides run M/M/1\n```", "no way to run"),
        ("    verides run M/M/1", "no way to run"),
        ("```sh\nverides run M/M/1\n```", "console block"),
        ("```text\n$ verides --version\n```", "not text"),
        ('```python title="unused.py"\n1\n```', "no later block"),
        ("```python\nassert 1 > 2, 'it ran'\n```", "it ran"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```toml\nuntill = 3\n```", "line_1.toml"),
        ("```console\n$ verides run missing.py\n```", "status 2"),
        ("```console\n$ verides --version  # exit status 1\n```", "status 0"),
        ("```console\n$ verides --version\nverides ... beta\n```", "The page shows"),
    ],
)
def test_a_wrong_or_unrun_example_is_caught(example, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(example + "\n")
    with pytest.raises((Exception, pytest.fail.Exception), match=complaint):
        Page(tmp_path / "page.md").run()
