"""autorig inside Blender. It runs the installed autorig as a subprocess, as Blender has an older numpy."""


def register() -> None:
    from . import operators

    operators.register()


def unregister() -> None:
    from . import operators

    operators.unregister()
