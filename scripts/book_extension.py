"""Sphinx hooks for the book: links to the repository that publishes it, and no unused script."""

import os
from typing import Any


def link_repository(app: Any, config: Any) -> None:
    if address := os.environ.get("D3_REPOSITORY"):
        config.html_theme_options |= {
            "repository_url": address,
            "repository_branch": os.environ.get("D3_BRANCH", "main"),
            "use_repository_button": True,
            "launch_buttons": {
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        }


def drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds Thebe's set-up twice, which is an error in a browser."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}"]


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", link_repository, priority=100)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
