"""The defaults that the library, the commands and batches share. Nothing here brings numpy."""

MAX_TRIANGLES = 300_000  # a mesh with more is decimated
TIMEOUT = 600  # seconds for one head of a batch
