"""The errors that the product raises on purpose. A message names the file, the fault and the remedy."""


class AutorigError(Exception):
    """Something went wrong that is not the input's fault, such as a full disk."""


class InputError(AutorigError):
    """A file, a landmark or an argument cannot be used as it is."""
