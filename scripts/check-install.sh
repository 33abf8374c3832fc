#!/usr/bin/env bash
# Install the last commit as a user would, from a wheel and from a git URL, and run each copy.
# It compiles twice, which takes several minutes.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

# check NAME REQUIREMENT R_SOURCE
check() {
    echo "== From $1"
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/pip" install --quiet --no-cache-dir "$2"
    "$1/bin/validomics" demo --quiet --output "$1/demo"
    test -s "$1/demo/er/report.html"
    test -s "$1/demo/prognosis/report.html"

    if ! command -v Rscript >/dev/null; then
        echo "R is absent, so the R package was not tried."
        return
    fi
    mkdir "$1/r-library"
    R CMD INSTALL --library="$1/r-library" "$3"
    R_LIBS="$scratch/$1/r-library" RETICULATE_PYTHON="$scratch/$1/bin/python" Rscript -e '
        result <- validomics::vo_auc(c(0, 0, 1, 1), c(1, 3, 2, 4))
        print(result)
        stopifnot(result$estimate == 0.75)'
}

git clone --quiet "$checkout" clone
echo "== Building $(git -C clone rev-parse --short HEAD)"
"${PYTHON:-python3}" -m venv builder
builder/bin/pip install --quiet build
# With no target named, `build` makes the source archive and then the wheel from that archive.
builder/bin/python -m build --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }
ls -l dist
tar -xzf dist/*.tar.gz

check wheel dist/*.whl validomics-*/r_bridge
check git "git+file://$scratch/clone" clone/r_bridge
echo "Both installations work."
