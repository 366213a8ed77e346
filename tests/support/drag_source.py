"""A small window in the screen's corner, from which a file can be dragged as from a file manager."""

import pathlib
import sys

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk

uri = pathlib.Path(sys.argv[1]).as_uri()


def report(word):
    return lambda *_: print(word, flush=True)


def give(_widget, _context, data, *_):
    data.set_uris([uri])


source = Gtk.EventBox()
source.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
source.drag_source_add_uri_targets()
source.connect("drag-data-get", give)
source.connect("drag-begin", report("dragging"))
source.connect("drag-end", report("ended"))

window = Gtk.Window(type=Gtk.WindowType.POPUP, default_width=60, default_height=60)
window.connect("map-event", report("mapped"))
window.add(source)
window.move(0, 0)
window.show_all()
Gtk.main()
