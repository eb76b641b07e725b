"""Fills a template. Whatever goes in comes out as text."""

import sys
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tf2migrate import __version__
from tf2migrate.report import readable
from tf2migrate.report.terminal import counted, printable, show, shown_path


def render(template: str, **content: Any) -> str:
    pages = Environment(
        loader=PackageLoader("tf2migrate.report", "html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    pages.filters.update(counted=counted, path=shown_path, place=readable.place, remedy=readable.remedy)
    return pages.get_template(template).render(version=__version__, **content)


def save(page: str, path: Path) -> None:
    path.write_text(page, encoding="utf-8")
    show([["Wrote the report to ", (str(path), "bold"), "."]], sys.stderr)
