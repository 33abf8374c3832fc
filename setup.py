"""Compile each cext/NAME.pyx into validomics._core.NAME."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("VALIDOMICS_BOUNDSCHECK") == "1"


FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-fno-math-errno", "-fno-wrapv", "-Wno-psabi"]
# Cython checks its memoryviews, and AddressSanitizer the raw pointers of the vector code.
SANITIZE = ["-fsanitize=address"] if CHECKED else []

# A kernel with these endings is built once for each instruction set; the best is picked on loading.
X86_BUILDS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"],
}
IS_X86 = sysconfig.get_platform().endswith("x86_64")


def kernels(pattern: str = "*") -> list[Extension]:
    extensions = [
        Extension(
            f"validomics._core.{source.stem}",
            [source.as_posix()],
            include_dirs=["cext"],
            depends=sorted(header.as_posix() for header in Path("cext").rglob("*.h")),
            extra_compile_args=FLAGS + SANITIZE + X86_BUILDS.get(source.stem.split("_")[-1], []),
            extra_link_args=SANITIZE,
        )
        for source in sorted(Path("cext").glob(f"{pattern}.pyx"))
        if IS_X86 or source.stem.split("_")[-1] not in X86_BUILDS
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
            "show_performance_hints": not CHECKED,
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
