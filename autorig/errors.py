"""The errors that the product raises on purpose. Each says where the trouble is, what it is, and what to do."""


class AutorigError(Exception):
    """Something went wrong that is not the input's fault, such as a full disk."""


class InputError(AutorigError):
    """A file, a landmark or an argument cannot be used as it is."""
