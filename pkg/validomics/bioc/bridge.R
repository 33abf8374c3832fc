# R's end of the bridge. exchange() takes a request as a raw vector and returns the reply as one;
# wire.py describes what can cross.

kinds <- c("NULL", "double", "integer", "logical", "character", "raw",
           "factor", "list", "named list", "table")
bridge <- environment()
scripts <- new.env()

exchange <- function(request) {
  warnings <- character()
  remember <- function(condition) {
    warnings <<- c(warnings, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  tryCatch(
    {
      value <- withCallingHandlers(suppressMessages(run(decode(request))), warning = remember)
      encode(list(value = value, warnings = unique(warnings)))
    },
    error = function(condition) {
      missing <- inherits(condition, "missing_package")
      encode(list(error = conditionMessage(condition), missing = missing))
    }
  )
}

# An empty reply tells Python that the call was interrupted.
exchange_embedded <- function(request) {
  tryCatch(exchange(request), interrupt = function(condition) raw())
}

# The life of a second R: answer each request on standard input, until that is closed.
serve <- function(reply_path) {
  unlink(tempdir(), recursive = TRUE) # which a crash would leave behind
  input <- file("stdin", "rb")
  output <- file(reply_path, "wb", raw = TRUE)
  repeat {
    reply <- exchange(read_value(input))
    write_value(reply, output)
    flush(output)
  }
}

installation <- function() c(file.path(R.home("bin"), "Rscript"), .libPaths())

run <- function(request) {
  if (is.null(scripts[[request$script]])) {
    definitions <- new.env(parent = bridge)
    sys.source(request$script, definitions)
    scripts[[request$script]] <- definitions
  }
  target <- get(request$name, scripts[[request$script]], mode = "function", inherits = FALSE)
  do.call(target, request$arguments)
}

# Scripts call this before they use a package. It names the command; it never installs.
need <- function(...) {
  loads <- function(package) suppressWarnings(requireNamespace(package, quietly = TRUE))
  absent <- Filter(Negate(loads), c(...))
  if (length(absent) > 0) {
    stop(errorCondition(
      sprintf("R cannot load %s. %s", toString(absent), how_to_install(absent)),
      class = "missing_package"
    ))
  }
}

how_to_install <- function(packages) {
  sprintf(
    "To install, run in R: install.packages(\"BiocManager\"); BiocManager::install(%s)",
    deparse1(packages)
  )
}

encode <- function(value) {
  out <- rawConnection(raw(), "wb")
  on.exit(close(out))
  write_value(value, out)
  rawConnectionValue(out)
}

decode <- function(request) {
  input <- rawConnection(request)
  on.exit(close(input))
  read_value(input)
}

write_value <- function(value, out) {
  header <- function(kind, length, axes = NULL) {
    writeBin(as.double(c(match(kind, kinds) - 1, length, length(axes), axes)), out)
  }
  parts <- function(kind, items) {
    header(kind, length(items))
    for (item in items) write_value(item, out)
  }
  if (is.factor(value)) {
    parts("factor", list(as.integer(value), levels(value), is.ordered(value)))
  } else if (is.list(value) && is.null(names(value))) {
    parts("list", value)
  } else if (is.list(value)) {
    parts(if (is.data.frame(value)) "table" else "named list", c(list(names(value)), value))
  } else if (typeof(value) %in% kinds) {
    header(typeof(value), length(value), if (!is.raw(value)) dim(value))
    attributes(value) <- NULL
    if (is.character(value)) {
      write_value(is.na(value), out)
      write_value(writeBin(enc2utf8(value[!is.na(value)]), raw(), useBytes = TRUE), out)
    } else if (!is.null(value)) {
      writeBin(value, out)
    }
  } else {
    stop("only plain data can be passed to Python; got ", class(value)[1])
  }
}

read_value <- function(input) {
  header <- readBin(input, "double", 3)
  kind <- kinds[header[1] + 1]
  axes <- if (header[3] > 0) readBin(input, "double", header[3])
  if (kind %in% c("factor", "list", "named list", "table")) {
    return(assemble(kind, lapply(seq_len(header[2]), function(i) read_value(input))))
  }
  value <- switch(kind,
    "NULL" = NULL,
    character = read_strings(input),
    readBin(input, kind, header[2])
  )
  if (kind == "double" && anyNA(value)) value[is.na(value)] <- NA
  if (length(axes) > 0) dim(value) <- axes
  value
}

read_strings <- function(input) {
  missing <- read_value(input)
  strings <- rep(NA_character_, length(missing))
  strings[!missing] <- readBin(read_value(input), "character", sum(!missing))
  Encoding(strings) <- "UTF-8"
  strings
}

assemble <- function(kind, parts) {
  switch(kind,
    list = parts,
    factor = structure(
      parts[[1]], levels = parts[[2]], class = c(if (parts[[3]]) "ordered", "factor")
    ),
    "named list" = structure(parts[-1], names = parts[[1]]),
    table = list2DF(structure(parts[-1], names = parts[[1]]))
  )
}
