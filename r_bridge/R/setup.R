#' Set up the Python side, once
#'
#' The statistics are in the Python package `validomics`. This finds an environment that has it, or
#' creates one and installs the package there, and remembers it for later sessions. The package
#' comes only from `source`, never from an index by its name; its dependencies come from PyPI.
#' Installing compiles for a few minutes.
#'
#' The environment variable `RETICULATE_PYTHON` overrides what is remembered.
#'
#' @param source A checkout of validomics, its source archive or wheel, or a git URL, which may end
#'   in `@` and a branch, tag or commit. By default, the repository that this R package was
#'   installed from, or else the working directory. A checkout whose `.venv` already has validomics
#'   is used as it is.
#' @param env The folder of the virtual environment, which is created if it is absent. By default,
#'   one under [tools::R_user_dir()].
#' @param extras Not used: everything is installed.
#' @param python The Python, 3.11 or later and with its shared library, that creates the
#'   environment. By default, the first such on the `PATH`.
#' @param reinstall Install even if the environment has this version already.
#' @return The path of the environment's Python, invisibly.
#' @examples
#' if (interactive() && dir.exists("~/validomics")) vo_setup("~/validomics")
#' @export
vo_setup <- function(source = NULL, env = NULL, extras = NULL, python = NULL, reinstall = FALSE) {
  own <- file.path(tools::R_user_dir("validomics"), "python")
  places <- if (is.null(env)) c(file.path(c(source, ".")[1], ".venv"), own) else env
  found <- if (!reinstall) Find(function(place) is_ready(env_python(place)), places)
  if (is.null(found)) {
    found <- c(env, own)[1]
    install_into(found, requirement(source), python)
  }
  path <- env_python(normalizePath(found))
  dir.create(dirname(remembered()), recursive = TRUE, showWarnings = FALSE)
  writeLines(path, remembered())
  message("validomics will use ", path)
  if (reticulate::py_available()) message("Python is running already: restart R to change it.")
  if (!Sys.getenv("RETICULATE_PYTHON") %in% c("", path)) {
    message("Unset RETICULATE_PYTHON first, as it overrides this choice.")
  }
  invisible(path)
}

remembered <- function() file.path(tools::R_user_dir("validomics", "config"), "python-path")

chosen_python <- function() {
  if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) return(Sys.getenv("RETICULATE_PYTHON"))
  if (file.exists(remembered())) Find(file.exists, readLines(remembered()))
}

env_python <- function(env) {
  inside <- if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python"
  file.path(path.expand(env), inside)
}

succeeds <- function(python, code) {
  file.exists(python) && exit_status(python, c("-I", "-c", code), output = FALSE) == 0
}

# R puts the system's libraries first, where another Python would find the wrong libpython.
exit_status <- function(python, arguments, output = "") {
  folders <- strsplit(Sys.getenv("LD_LIBRARY_PATH"), ":")[[1]]
  kept <- paste(grep("^(/usr)?/lib(64)?(/[^/]*-linux-[^/]*)?/?$", folders, invert = TRUE,
                     value = TRUE), collapse = ":")
  variables <- if (length(folders) > 0) paste0("LD_LIBRARY_PATH=", shQuote(kept))
  system2(python, shQuote(arguments), output, output, env = as.character(variables))
}

is_ready <- function(python) {
  succeeds(python, paste0(
    "import validomics.from_r.calls, validomics._core.auc",
    "; assert validomics.__version__ == '", getNamespaceVersion("validomics"), "'"
  ))
}

# What pip is told to install: always a place, never a bare name.
requirement <- function(source) {
  if (is.null(source)) source <- c(installed_from(), ".")[1]
  source <- sub("^([[:alnum:]._-]+@[[:alnum:].-]+):/?", "ssh://\\1/", source)
  if (grepl("^(git\\+)?(https?|ssh|git|file)://", source)) {
    return(paste0("validomics @ git+", sub("^git\\+", "", source)))
  }
  is_archive <- grepl("\\.(tar\\.gz|whl)$", source) && file.exists(source)
  if (!is_archive && !dir.exists(file.path(source, "pkg", "validomics"))) {
    fail("source must be a checkout of validomics, its archive or a git URL; got ", source)
  }
  normalizePath(source)
}

# remotes and pak record where a package came from.
installed_from <- function(record = packageDescription("validomics")) {
  url <- switch(c(record$RemoteType, "none")[1],
    github = if (identical(record$RemoteHost, "api.github.com")) {
      paste0("https://github.com/", record$RemoteUsername, "/", record$RemoteRepo)
    },
    git = , git2r = , xgit = record$RemoteUrl
  )
  if (!is.null(url)) paste(c(url, record$RemoteSha), collapse = "@")
}

install_into <- function(env, requirement, python) {
  force(requirement)
  target <- env_python(env)
  if (!file.exists(target)) {
    if (length(list.files(env)) > 0 && !file.exists(file.path(env, "pyvenv.cfg"))) {
      fail("the folder ", env, " holds other files, and is no Python environment")
    }
    message("[1/3] Creating a Python environment in ", env)
    run(base_python(python), c("-m", "venv", path.expand(env)),
        "create the environment (Debian and Ubuntu need the package python3-venv)")
  }
  message("[2/3] Installing ", requirement, " and what it needs. Compiling takes a few minutes.")
  pip <- c("-m", "pip", "install", "--disable-pip-version-check")
  run(target, c(pip, "--quiet", "pip>=25.1"),
      "update pip, whose older versions refuse some git URLs")
  # pip would keep another commit that has the same version.
  if (succeeds(target, "import validomics")) pip <- c(pip, "--force-reinstall")
  run(target, c(pip, requirement),
      "install validomics; the reason is above. It needs a C compiler and Python's headers")
  message("[3/3] Checking that it loads")
  if (!is_ready(target)) {
    fail("what was installed does not load, or is not version ", getNamespaceVersion("validomics"),
         " like this R package. Install both from one source")
  }
}

base_python <- function(python) {
  names <- if (is.null(python)) c("python3", "python", paste0("python3.", 20:11)) else python
  usable <- paste(
    "import glob, sys, sysconfig; assert sys.version_info >= (3, 11);",
    "assert sys.platform != 'linux' or glob.glob(sysconfig.get_config_var('LIBDIR')",
    "+ '/**/libpython%d.%d*.so*' % sys.version_info[:2], recursive=True)"
  )
  found <- Find(function(path) succeeds(path, usable), Sys.which(path.expand(names)))
  if (is.null(found)) {
    fail("no Python 3.11 or later with a shared library was found. Name one with `python`, or ",
         "install one; on Debian or Ubuntu: sudo apt-get install python3-dev python3-venv")
  }
  found
}

run <- function(command, arguments, purpose) {
  if (exit_status(command, arguments) != 0) fail("Python could not ", purpose)
}
