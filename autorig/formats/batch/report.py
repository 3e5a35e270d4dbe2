"""report.html: one page that needs no network. Its script draws the rows from data, as they are scrolled to."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from autorig.formats.batch.state import REPORT, write_for_people


def write_report(out: Path, rows: Sequence[Mapping[str, Any]], *, library: str, unfinished: int) -> None:
    """`rows` are those of summary.json. `unfinished` heads of the library have no row yet."""
    page = resources.files("autorig.formats.batch").joinpath("report.html").read_text("utf-8")
    (script,) = re.findall(r"(?s)<script>(.*)</script>", page)
    page = page.replace("{{script hash}}", base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    data = json.dumps({"library": library, "unfinished": unfinished, "heads": rows}, separators=(",", ":"))
    write_for_people(out, REPORT, page.replace("{{data}}", data.replace("<", "\\u003c")).encode())
