"""As `sitecustomize`, record each file and setting that a job of the workflow reads."""

import atexit
import json
import os
import sys
from pathlib import Path

if ".snakemake/scripts" in sys.orig_argv[-1] and "TRACES" in os.environ:
    sys.path.insert(0, os.environ["TRACED_PACKAGE"])
    from smlentf.core.settings import Settings

    files, names = set(), set()
    # These read every setting only to copy some of them, or to build a part, which declares its own.
    COPIERS = {"changed", "configured", "pick", "values", "results_folder", "system_named"}
    COPIERS |= {"_settings_of_run", "in_repeat", "preset", "music_folder", "model_file"}

    def watch(event, arguments):
        is_read = event == "open" and isinstance(arguments[0], str | os.PathLike)
        if is_read and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            files.add(os.path.realpath(arguments[0]))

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

    @atexit.register
    def report():
        job = sys.modules["__main__"].snakemake
        trace = {
            "rule": job.rule,
            "files": sorted(files),
            "settings": sorted(names),
            "own_files": [os.path.realpath(path) for path in (*job.input, *job.output)],
            "params": dict(job.params.items()),
        }
        Path(os.environ["TRACES"], f"{os.getpid()}.json").write_text(json.dumps(trace))

    Settings.__getattribute__, Settings.pick = attribute, pick
    sys.addaudithook(watch)
