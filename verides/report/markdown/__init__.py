"""The report as one Markdown file, which reads as well in a terminal as on GitHub."""

from verides.report.markdown.sections import markdown

__all__ = ["markdown"]
