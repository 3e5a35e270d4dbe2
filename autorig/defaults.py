"""The defaults that the library, the commands and batches share. Nothing here brings numpy."""

from typing import Literal

MAX_TRIANGLES = 300_000  # a mesh with more is decimated
TIMEOUT = 600  # seconds for one head of a batch
Expression = Literal["auto", "keep", "remove"]  # what is done with a scan's expression
STAGE_PORT = 7466
