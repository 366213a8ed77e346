"""Reads the desktop through AT-SPI, which also sees inside sandboxed panels.

Each line of stdin is a JSON query, and is answered by a line with the matching elements.
"""

import json
import sys

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib

STATES = {
    "enabled": Atspi.StateType.SENSITIVE,
    "showing": Atspi.StateType.SHOWING,
    "focused": Atspi.StateType.FOCUSED,
    "checked": Atspi.StateType.CHECKED,
    "pressed": Atspi.StateType.PRESSED,
}


def walk(node, depth=0):
    yield node, depth
    for index in range(node.get_child_count()):
        child = node.get_child_at_index(index)
        if child:
            yield from walk(child, depth + 1)


def text_of(node):
    return Atspi.Text.get_text(node, 0, -1) if "Text" in node.get_interfaces() else ""


def role_of(node):
    # Newer versions of AT-SPI drop the "push".
    role = Atspi.role_get_name(node.get_role())
    return "push button" if role == "button" else role


def describe(node, depth):
    states = node.get_state_set()
    element = {"role": role_of(node), "name": node.get_name(), "text": text_of(node), "depth": depth}
    element.update({name: states.contains(state) for name, state in STATES.items()})
    if "Component" in node.get_interfaces():
        box = node.get_extents(Atspi.CoordType.SCREEN)
        element.update(x=box.x, y=box.y, width=box.width, height=box.height)
    return element


def find(role=None, name=None, text=None, reveal=False):
    found = []
    for node, depth in walk(Atspi.get_desktop(0)):
        if role is not None and role_of(node) != role:
            continue
        if name is not None and node.get_name() != name:
            continue
        if text is not None and text not in text_of(node) and text not in node.get_name():
            continue
        if reveal and not found:
            node.scroll_to(Atspi.ScrollType.ANYWHERE)
        found.append(describe(node, depth))
    return found


# A busy page answers late, and by default AT-SPI gives up in under a second.
Atspi.set_timeout(15000, 15000)
for line in sys.stdin:
    while GLib.MainContext.default().iteration(False):
        pass
    try:
        answer = {"found": find(**json.loads(line))}
    except (GLib.Error, AttributeError, TypeError) as error:
        # An element went away during the walk.
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
