import pytest
import shiboken6
from PySide6.QtGui import QOpenGLContext

from autorig_gui.widgets.canvas import Canvas

pytestmark = pytest.mark.slow


def test_a_context_ends_with_its_canvas_and_is_not_left_to_the_collector(qapp):
    canvas = Canvas()
    context = QOpenGLContext.currentContext()
    assert context.isValid()
    shiboken6.delete(canvas)
    assert not shiboken6.isValid(context)
    assert QOpenGLContext.currentContext() is None
