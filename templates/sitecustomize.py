"""Leads imports to the clean room where an editable install would lead them to the owner's checkout."""
import os
import sys


def _lead_to_room():
    here = os.path.dirname(os.path.abspath(__file__))
    room = os.path.dirname(os.path.dirname(here))
    checkout = os.environ.get("ORCHESTRATOR_CHECKOUT", room)
    inside = os.path.join(os.path.normcase(os.path.realpath(checkout)), "")
    # An interpreter or a virtual environment inside the checkout keeps its own library.
    own = [os.path.join(os.path.normcase(os.path.realpath(path)), "") for path in (sys.prefix, sys.base_prefix, room)]
    own = tuple(path for path in own if path.startswith(inside) and path != inside)

    def in_room(path):
        real = os.path.realpath(path)
        folder = os.path.join(os.path.normcase(real), "")
        if not os.path.isabs(path) or not folder.startswith(inside) or folder.startswith(own):
            return path
        return path if "site-packages" in folder else os.path.normpath(os.path.join(room, real[len(inside) :]))

    sys.path[:] = [in_room(path) for path in sys.path]

    # Python passes over a line of a .pth file that names a missing folder, and the sandbox hides the checkout.
    for folder in [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]:
        for name in sorted(name for name in os.listdir(folder) if name.endswith(".pth")):
            with open(os.path.join(folder, name), "rb") as lines:
                paths = [os.fsdecode(line.strip()) for line in lines if os.path.isabs(line.strip())]
            sys.path.extend(moved for moved in map(in_room, paths) if moved not in paths + sys.path)

    # setuptools installs a package that has no folder of its own to be found in as a table of names.
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
            finder.MAPPING.update({package: in_room(path) for package, path in finder.MAPPING.items()})
            for paths in getattr(finder, "NAMESPACES", {}).values():
                paths[:] = map(in_room, paths)

    # This file stands before the installation's own of the same name, which still has to run.
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_lead_to_room()
