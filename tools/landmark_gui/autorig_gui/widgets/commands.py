"""Every command of the window with its key and tooltip, and the menus and the toolbar that hold them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QComboBox, QMainWindow, QMenu

from autorig.mpeg4.faps import FAPS
from autorig_gui.figures import Overlay, Style
from autorig_gui.widgets.theme import THEMES

_Key = QKeySequence.StandardKey


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        new = self._action
        self.open = new("&Open...", "Open a head, or a rig by its rig.json", _Key.Open)
        self.open_folder = new("Open &folder...", "Open a rig, or the output of a batch", "Ctrl+Shift+O")
        self.find_head = new("Find the &head...", "Choose the mesh file that this rig was made from")
        self.save = new("&Save", "Save the rig and its tags", _Key.Save)
        self.save_as = new("Save &as...", "Save the rig in another folder", "Ctrl+Shift+S")
        self.export = new("&Export...", "Write the face for another program", "Ctrl+E")
        self.say = new("Sa&y...", "Make the face speak a text", "Ctrl+T")
        self.batch = new("Rig a &library...", "Rig every head in a folder, and review them")
        self.quit = new("&Quit", "Close the window", "Ctrl+Q", _Key.Close)
        self.undo = new("&Undo", "Take back the last edit", _Key.Undo)
        self.redo = new("&Redo", "Make the edit again", "Ctrl+Shift+Z", "Ctrl+Y")
        self.next_doubtful = new("&Next doubtful", "Go to the next doubtful point", "N")
        self.confirm = new("&Keep", "The point is right: pin it, and go to the next doubtful one", "K")
        self.confirm_all = new("Keep all", "Pin every doubtful point where it is", "Shift+K")
        self.release = new("Re&lease", "Leave the selected point to the fit again", "Del", "Backspace")
        self.clear = new("Clear &all points", "Remove every click and pin")
        self.swap = new("S&wap left and right", "Exchange the clicks of the two sides")
        self.click = new("&Click points", "Give more clicks, one after the other", "C", checkable=True)
        self.mirror = new("&Mirror drags", "Dragging a point moves its twin too", "M", checkable=True)
        self.fit = new("&Fit now", "Fit the template with the points given so far", "F5")
        self.front = new("&Front", "See the whole face from the front", "1", "Home")
        self.left = new("&Left", "See the face's left side", "2")
        self.right = new("&Right", "See the face's right side", "3")
        self.roll = new("R&oll", "Turn the picture by a quarter, for a head that lies on its side", "R")
        self.points = new("&Points", "Show the feature points", "P", checkable=True)
        self.points.setChecked(True)
        self.inside = new("&Inside", "See through the skin, to move eyes, teeth, tongue and jaw", "I", checkable=True)
        self.styles = self._choice(
            (Style.TEXTURE, "The head's own colours", "4"),
            (Style.CLAY, "The shape alone", "5"),
            (Style.WIREFRAME, "The triangles", "6"),
        )
        self.styles[Style.TEXTURE].setChecked(True)
        self.overlays = self._choice(
            (Overlay.TEMPLATE, "The fitted template over the scan", "T"),
            (Overlay.DISTANCE, "How far the scan is from the fitted template", "D"),
            (Overlay.WEIGHTS, "The weight map of a FAP", "W"),
            optional=True,
        )
        self.themes = self._choice(*((theme, f"{theme} colours", "") for theme in THEMES))
        self.reset_layout = new("Reset the la&yout", "Put the panels back where they began")
        self.help = new("&Mouse and keys", "How to work the window", _Key.HelpContents)
        self.recent = QMenu("Open &recent", window)
        self.panels = QMenu("Pa&nels", window)
        self.fap = QComboBox(maxVisibleItems=24)
        self.fap.setToolTip("The FAP whose weights are shown. Touching a slider chooses it too.")
        self.fap.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for number, fap in FAPS.items():
            self.fap.addItem(f"{number} {fap.name}", number)
        self._arrange()

    def _arrange(self) -> None:
        themes = QMenu("T&heme", self._window)
        themes.addActions([*self.themes.values()])
        views, styles, overlays = (
            [self.front, self.left, self.right],
            [*self.styles.values()],
            [*self.overlays.values()],
        )
        menus = {
            "&File": [
                [self.open, self.open_folder, self.recent.menuAction(), self.find_head],
                [self.save, self.save_as],
                [self.export, self.say, self.batch],
                [self.quit],
            ],
            "&Edit": [
                [self.undo, self.redo],
                [self.next_doubtful, self.confirm, self.confirm_all, self.release, self.swap, self.clear],
                [self.click, self.mirror, self.fit],
            ],
            "&View": [
                [*views, self.roll],
                styles,
                overlays,
                [self.points, self.inside],
                [themes.menuAction(), self.panels.menuAction(), self.reset_layout],
            ],
            "&Help": [[self.help]],
        }
        for name, sections in menus.items():
            menu = self._window.menuBar().addMenu(name)
            for section in sections:
                menu.addActions(section)
                menu.addSeparator()
        bar = self._window.addToolBar("Toolbar")
        bar.setObjectName("toolbar")
        bar.setMovable(False)
        for section in (
            [self.open, self.save, self.export, self.undo, self.redo],
            [self.click, self.mirror],
            [*views, self.roll],
            styles,
            [self.points, self.inside],
        ):
            bar.addActions(section)
            bar.addSeparator()
        bar.addActions(overlays)
        self.fap_place = bar.addWidget(self.fap)
        self.fap.setMaximumHeight(bar.widgetForAction(self.open).sizeHint().height())  # or showing it shifts the head

    def _action(self, text: str, hint: str, *keys: str | QKeySequence.StandardKey, checkable: bool = False) -> QAction:
        action = QAction(text, self._window, checkable=checkable)
        action.setShortcuts([QKeySequence(key) for key in keys if key != ""])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setIconText(action.iconText())  # the toolbar's word stays when the menu's changes
        action.setToolTip(f"{hint} ({key})" if key else hint)
        action.setStatusTip(hint)
        return action

    def _choice(self, *choices: tuple[str, str, str], optional: bool = False) -> dict[str, QAction]:
        group = QActionGroup(self._window)
        if optional:
            group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        return {name: group.addAction(self._action(name, hint, key, checkable=True)) for name, hint, key in choices}


def chosen(actions: dict[str, QAction]) -> str | None:
    return next((name for name, action in actions.items() if action.isChecked()), None)
