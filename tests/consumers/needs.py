"""What a test does when a consumer is not installed."""

import importlib.util
import os

import pytest


def need(present, what):
    """Skip the calling test unless `present`, or fail it if CI is set."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {what}.")


def need_usd():
    need(importlib.util.find_spec("pxr"), 'the `usd` extra: pip install ".[usd]"')
