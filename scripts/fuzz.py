"""Coverage-guided fuzzing of one parser; needs `pip install atheris`.

    python -m scripts.fuzz TARGET FOLDER [-max_total_time=600] [other libFuzzer options]

The inputs that reach new code gather in FOLDER, as does any that crashes, hangs or raises.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["validomics"]):
    from tests.fuzzing.targets import TARGETS


def main(name: str, folder: str, *options: str) -> None:
    target, corpus = TARGETS[name], Path(folder, name)
    corpus.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(dir=folder))
    for number, seed in enumerate(target.seeds(work)):
        (corpus / f"seed-{number}").write_bytes(seed)
    defaults = ["-max_total_time=600", "-timeout=20", f"-artifact_prefix={corpus}-"]
    atheris.Setup(["fuzz", str(corpus), *defaults, *options], lambda data: target.parse(data, work))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
