"""The build hook: it fetches the third-party data (see THIRD_PARTY.md) and puts the template in the wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DataHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from build_support import data, wheels

        try:
            data.provide(Path(self.root))
        except wheels.BuildError as error:
            sys.exit(f"autorig: {error}")
        if self.target_name == "sdist":
            build_data["artifacts"] += [f"/{name}" for name in (data.GEOMETRY, data.STAMP, *data.MODELS)]
        elif version != "editable":  # a checkout reads both where they lie
            build_data["artifacts"] += [f"/{name}" for name in data.MODELS]
            build_data["force_include"]["templates/generic_head"] = "autorig/_templates/generic_head"
