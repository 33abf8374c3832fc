"""MkDocs hooks that add what is not in docs/: the vignettes, the API reference and the options.

Pages link to each other by their paths in the repository, and here those become the site's.
"""

from __future__ import annotations

import functools
import io
import json
import os
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path

import griffe
from latex2mathml.converter import convert
from mkdocs.structure.files import File

from validomics import cli

ROOT = Path(__file__).resolve().parent.parent

# The reference's pages, and the parts of the package that each describes.
SUBJECTS = {
    "Studies and locked models": ["studies", "models", "resampling"],
    "Learners": ["learners"],
    "AUC and estimates": ["discrimination", "base", "metrics"],
    "Absolute risk": ["risk"],
    "Concordance and leaderboards": ["survival", "challenge"],
    "Pathways and agreement": ["pathways", "agreement"],
    "Arrays and Bioconductor": ["arrays", "bioc"],
    "Files, data and plots": ["files", "datasets", "data", "preparation", "reporting"],
}

# Members that only the package itself uses.
_INTERNAL = {"as_genes", "evidence", "fit_matrix", "fit_parts", "fit_rows", "from_first_format"}
_INTERNAL |= {"inputs", "predictor", "screen", "sentinels", "show_on", "storable"}

_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:|#)([^)#\s]+)(#[^)]*)?\)")
_FORMULA = re.compile(r"^( *)```math\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def on_config(config):
    config.nav[-1]["API reference"] += [_subject_page(title) for title in SUBJECTS]


def on_files(files, config):
    for source, uri in _site_paths().items():
        if source.suffix == ".Rmd":
            files.append(File.generated(config, uri, content=_as_markdown(source)))
        elif uri not in files.src_uris:
            files.append(File.generated(config, uri, abs_src_path=str(source)))
    for title, entries in _entries_by_subject().items():
        content = "\n\n".join([f"# {title}", *(_section(*entry) for entry in entries)])
        files.append(File.generated(config, _subject_page(title), content=content))


def on_page_markdown(markdown, page, config, files):
    uri = page.file.src_uri
    for source in (source for source, place in _site_paths().items() if place == uri):
        markdown = _LINK.sub(functools.partial(_relink, source), markdown)
    markdown = _FORMULA.sub(lambda found: found[1] + convert(found[2], display="block"), markdown)
    appendix = {"reference.md": _list_of_names, "commands.md": _options}.get(uri, str)
    return f"{markdown}\n{appendix()}"


def _site_paths() -> dict[Path, str]:
    paths = {path: path.relative_to(ROOT / "docs").as_posix() for path in ROOT.glob("docs/**/*.*")}
    paths |= {path: path.relative_to(ROOT).as_posix() for path in ROOT.glob("vignettes/**/*.*")}
    paths |= {path: f"vignettes/{path.stem}.md" for path in ROOT.glob("r_bridge/vignettes/*.Rmd")}
    return paths | {ROOT / "pkg/validomics/datasets/README.md": "gse1992.md"}


def _relink(source: Path, link: re.Match) -> str:
    """A link to a file that the site lacks becomes plain text; a broken one is left to fail."""
    paths, target = _site_paths(), (source.parent / link[2]).resolve()
    if target not in paths:
        return link[1] if target.exists() else link[0]
    return (
        f"[{link[1]}]({os.path.relpath(paths[target], Path(paths[source]).parent)}{link[3] or ''})"
    )


def _as_markdown(source: Path) -> str:
    """An R vignette's text and code. R adds the output when it builds the package."""
    _, header, body = source.read_text(encoding="utf-8").split("---\n", 2)
    title = re.search(r'^title: "?(.*?)"?$', header, re.MULTILINE)[1]
    body = re.sub(r"```\{r[^}]*include *= *FALSE.*?```\n", "", body, flags=re.DOTALL)
    body = re.sub(r"```\{r.*\}", "```r", body)
    return (
        f'# {title}\n\nIn R, `vignette("{source.stem}", "validomics")` has the output too.\n{body}'
    )


def _subject_page(title: str) -> str:
    return f"reference/{SUBJECTS[title][0]}.md"


def _section(name: str, entry: griffe.Object) -> str:
    """Methods and properties get a heading each; fields are in the class's own docstring."""
    members = [
        key
        for key, member in entry.all_members.items()
        if _is_public(key) and (member.is_function or "property" in member.labels)
    ]
    is_result = "dataclass" in entry.labels and "to_frame" in members
    options = {"heading": name, "members": members, "merge_init_into_class": not is_result}
    return f"::: {entry.path}\n    options: {json.dumps(options)}"


@functools.cache
def _entries_by_subject() -> dict[str, list[tuple[str, griffe.Object]]]:
    """Every public name, and then every class that one of them returns or holds."""
    package = griffe.load("validomics", search_paths=[ROOT / "pkg"], allow_inspection=False)
    entries = {}
    for prefix, stub in (("vo", "__init__.pyi"), ("vo.bioc", "bioc/__init__.pyi")):
        text = (ROOT / "pkg/validomics" / stub).read_text(encoding="utf-8")
        for module, name in re.findall(r"^from (\.\S+) import (\w+)", text, re.MULTILINE):
            entry = _defined(package[f"{prefix}{module}.{name}".removeprefix("vo.")])
            entries[entry.path] = f"{prefix}.{name}", entry
    waiting = [entry for _, entry in entries.values()]
    while waiting:
        for result in _results(waiting.pop(0), package):
            if result.path not in entries:
                entries[result.path] = result.name, result
                waiting.append(result)

    titles = {part: title for title, parts in SUBJECTS.items() for part in parts}
    pages = {title: [] for title in SUBJECTS}
    for name, entry in sorted(entries.values(), key=lambda pair: not pair[1].is_function):
        pages[titles[entry.path.split(".")[1]]].append((name, entry))
    return pages


def _is_public(name: str) -> bool:
    return not name.startswith("_") and name not in _INTERNAL


def _defined(entry):
    return entry.final_target if entry.is_alias else entry


def _text(entry) -> str:
    return entry.docstring.value if entry.docstring else ""


def _results(entry, package):
    if entry.is_class:
        for name, member in entry.members.items():
            # A field that the docstring leaves out is the class's own business.
            described = member.is_attribute and (member.docstring or f"{name}:" in _text(entry))
            if _is_public(name) and (member.is_function or described):
                yield from _results(member, package)
        return
    annotation = entry.returns if entry.is_function else entry.annotation
    for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
        path = getattr(part, "canonical_path", "")
        if path.startswith("validomics."):
            found = _defined(package[path.removeprefix("validomics.")])
            if found.is_class:
                yield found


def _list_of_names() -> str:
    lines = []
    for title, entries in _entries_by_subject().items():
        lines += ["", f"## {title}", "", "| name | summary |", "|---|---|"]
        for name, entry in entries:
            summary = _text(entry).partition("\n")[0].replace("|", "\\|")
            lines.append(f"| [`{name}`][{entry.path}] | {summary} |")
    return "\n".join(lines)


def _options() -> str:
    sections = []
    for command in cli.COMMANDS:
        with redirect_stdout(io.StringIO()) as text, suppress(SystemExit):
            cli.main([command, "--help"])
        sections.append(f"### {command}\n\n```text\n{text.getvalue()}```\n")
    return "\n".join(sections)
