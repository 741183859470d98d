"""What other programs' parsers make of our files."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt


class Parsed(HTMLParser):
    """The elements of some HTML, its comments, and the text that a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.comments, self.rows, self.pieces = [], [], [], []
        self.hidden = self.in_cell = False
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())
        self.tags = {tag for tag, _ in self.elements}
        self.links = [found["href"] for tag, found in self.elements if tag == "a"]

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.hidden = tag in ("style", "script")
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.hidden = False
        self.in_cell &= tag not in ("td", "th")

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        if not self.hidden:
            self.pieces.append(data)
        if self.in_cell:
            self.rows[-1][-1] += data


def rendered(markdown):
    return Parsed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
