"""Writes the script that draws the book's charts, so that they need no network."""

import sys
from pathlib import Path

import vl_convert

from d3core.analysis.display import VEGA_LITE

if __name__ == "__main__":
    # The bundle's top-level names would clash with those of the theme's scripts.
    bundle = vl_convert.javascript_bundle(vl_version=VEGA_LITE)
    Path(sys.argv[1]).write_text(f"(()=>{{{bundle}\n}})();", encoding="utf-8")
