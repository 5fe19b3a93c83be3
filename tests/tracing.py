"""As `sitecustomize`, record each file and setting that a job of the workflow reads."""

import json
import os
import sys
from pathlib import Path

if "--log" in sys.orig_argv and "TRACES" in os.environ:
    sys.path.insert(0, os.environ["TRACED_PACKAGE"])
    from smlentf.core.settings import Settings

    files, names, leave = set(), set(), os._exit
    # These read every setting only to copy some of them, or to build a part, which declares its own.
    COPIERS = {"changed", "configured", "pick", "values", "results_folder", "system_named"}

    def watch(event, arguments):
        is_read = event == "open" and isinstance(arguments[0], str | os.PathLike)
        if is_read and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            # When Numba compiles, it reads sources by paths that leave the folder through "..".
            files.add(os.path.normpath(Path(arguments[0]).absolute()))

    def attribute(self, name):
        if sys._getframe(1).f_code.co_name not in COPIERS:
            if name in Settings.__struct_fields__:
                names.add(name)
            elif name == "values":
                names.update(Settings.__struct_fields__)
        return object.__getattribute__(self, name)

    def pick(self, *picked, original=Settings.pick):
        names.update(picked)
        return original(self, *picked)

    def report(status):
        with Path(os.environ["TRACES"], f"{os.getpid()}.json").open("w") as file:
            json.dump([sys.orig_argv, sorted(files), sorted(names)], file)
        leave(status)

    Settings.__getattribute__, Settings.pick, os._exit = attribute, pick, report
    sys.addaudithook(watch)
