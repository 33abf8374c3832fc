"""Runs in the sandbox: sets the limits, enters a copy of the entry, and becomes the interpreter."""

import os
import resource
import shutil
import sys


def main(limits: str, source: str, folder: str, *command: str) -> None:
    for name, _, value in (limit.partition("=") for limit in limits.split(",")):
        which = getattr(resource, f"RLIMIT_{name}")
        hard = resource.getrlimit(which)[1]
        cap = int(value) if hard == resource.RLIM_INFINITY else min(int(value), hard)
        resource.setrlimit(which, (cap, cap))
    os.nice(5)  # so that the process that watches it always gets its turn
    os.chdir(shutil.copytree(source, folder))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
