"""The errors that the product raises on purpose. Each says where the trouble is, what it is, and what to do."""

from typing import Self


class AutorigError(Exception):
    """Something went wrong that is not the input's fault, such as a full disk."""


class InputError(AutorigError):
    """A file, a landmark or an argument cannot be used as it is."""

    def about(self, path: object) -> Self:
        """The same kind of error, with the file at fault named first."""
        return type(self)(f"{path}: {self.args[0]}")


class NoFaceError(InputError):
    """The face was not found, so a person has to click it. It is raised with the fault, and adds the remedy."""

    def __str__(self) -> str:
        return self.advising("pass that file as --landmarks")

    def advising(self, last_step: str) -> str:
        """The message, where `last_step` is what makes a fit use a file of clicks."""
        return (
            f"{self.args[0]}\nClick left_eye_outer, right_eye_outer, nose_tip, left_mouth_corner and "
            f'right_mouth_corner in any 3D viewer, save them as {{"nose_tip": [x, y, z], ...}} and {last_step}.'
        )


class SidesSwappedError(InputError):
    """The landmarks have left for right throughout, so exchanging the sides mends them."""
