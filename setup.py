"""Compile each cext/NAME.pyx into validomics._core.NAME."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("VALIDOMICS_BOUNDSCHECK") == "1"


def kernels(pattern: str = "*") -> list[Extension]:
    flags = ["-O1" if CHECKED else "-O3", "-g0", "-fno-math-errno", "-fno-wrapv", "-Wno-psabi"]
    extensions = [
        Extension(
            f"validomics._core.{source.stem}",
            [source.as_posix()],
            include_dirs=["cext"],
            depends=sorted(header.as_posix() for header in Path("cext").glob("*.h")),
            extra_compile_args=[] if sys.platform == "win32" else flags,
        )
        for source in sorted(Path("cext").glob(f"{pattern}.pyx"))
    ]
    return cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["cext"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    )


if __name__ == "__main__":
    setup(
        package_dir={"": "pkg"},
        packages=find_packages("pkg"),
        package_data={"": ["py.typed", "*.pyi", "*.html", "*.R", "*.csv", "*.xz", "*.gz", "*.md"]},
        ext_modules=kernels(),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
