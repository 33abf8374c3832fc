# R's values as nodes, and back. from_r/nodes.py says what each kind holds.

kinds <- c("array", "loan", "dates", "sequence", "list", "ragged", "tuple", "dict", "index",
           "series", "frame", "matrix", "transpose", "object", "stored", "archive", "result",
           "durations", "learner", "selector", "survival")
smallest_loan <- 4096
mark <- "validomics_protected"

node <- function(kind, ...) {
  parts <- list(match(kind, kinds), ...)
  names(parts) <- NULL
  class(parts) <- "vo_node"
  parts
}

node_of <- function(kind, ..., items) {
  do.call(node, c(list(kind, ...), unname(items)))
}

# A setting, or anything else that has no row for each sample. A long array needs no wrapping.
as_node <- function(x) {
  if (is.null(x)) return(x)
  if (inherits(x, "vo_node")) return(if (x[[1]] == 1 && length(x[[2]]) > 1) x[[2]] else x)
  if (is.object(x) && !is.null(found <- object_node(x))) return(found)
  require_plain(x)
  if (is.null(names(x))) unnamed_node(x) else dict_node(names(x), list_node(as.list(x)))
}

object_node <- function(x) {
  if (inherits(x, c("vo_result", "vo_gene_sets"))) return(twin(x))
  if (inherits(x, c("vo_learner", "vo_selector"))) return(function_node(x))
  if (inherits(x, "difftime")) return(durations_node(x, "setting"))
  if (is.data.frame(x)) frame_node(x, row_ids(x))
}

require_plain <- function(x) {
  if (is.function(x)) fail("an R function cannot be used here; see ?vo_learner for where it can")
  if (!is.atomic(x) && !is.list(x)) fail("an object of class ", class(x)[1], " cannot be used here")
}

unnamed_node <- function(x) {
  if (is.list(x) || length(x) != 1) list_node(x) else if (!is.na(x)) plain_setting(x)
}

count_or_names <- function(x) if (is.numeric(x) && length(x) == 1) x else list_node(x)

optional_list <- function(x) if (!is.null(x)) list_node(x)

list_node <- function(x) {
  if (!is.list(x)) return(node("sequence", plain_setting(x)))
  node_of("list", items = lapply(x, as_node))
}

dict_node <- function(keys, values) {
  if (anyNA(keys) || !all(nzchar(keys))) fail("name every item of a list or vector, or none")
  if (anyDuplicated(keys)) fail("the name '", keys[anyDuplicated(keys)], "' is used twice")
  node("dict", node("sequence", as.character(keys)), values)
}

# R writes 10 for a count, which Python wants as an integer.
plain_setting <- function(x) {
  if (is.object(x)) x <- plain_values(x)
  if (is.object(x)) x <- as.character(x)
  whole <- is.double(x) && isTRUE(all(x == trunc(x) & abs(x) <= .Machine$integer.max))
  if (whole) as.integer(x) else as.vector(x)
}

# Data. `complete` skips the search for NA where Python refuses any gap.
array_node <- function(x, complete = FALSE) {
  if (is.object(x)) {
    if (inherits(x, c("Date", "POSIXt"))) return(node("dates", as.double(as.POSIXct(x))))
    if (inherits(x, "difftime")) return(durations_node(x, "array"))
    x <- plain_values(x)
  }
  if (!is.atomic(x)) fail("data must be numbers, text, factors or dates; got a ", class(x)[1])
  if (!is.double(x) || length(x) < smallest_loan) return(node("array", x))
  # NA is a signalling NaN, which NumPy's nanmin and its like do not skip.
  if (!complete && anyNA(x)) x[is.na(x)] <- NaN
  session$lent <- c(session$lent, list(x))
  node("loan", c(.Call(C_address_of, x), if (is.null(dim(x))) length(x) else dim(x)))
}

durations_node <- function(x, form) node("durations", as.double(x, units = "secs"), form)

index_node <- function(labels, count = length(labels)) {
  node("index", node("list", NULL), node("array", if (is.null(labels)) seq_len(count) else labels))
}

series_node <- function(x, ids, name = NULL) {
  node("series", array_node(x), index_node(ids, length(x)), name)
}

frame_node <- function(x, ids) {
  if (any(nested <- vapply(x, NCOL, 0) > 1)) {
    fail("the column '", names(x)[nested][1], "' holds a matrix; give each variable its own column")
  }
  columns <- lapply(x, function(column) {
    # A difference of dates is a number of days. Other units could differ between cohorts.
    if (inherits(column, "difftime") && units(column) == "days") column <- as.double(column)
    array_node(drop(column))
  })
  node_of("frame", index_node(ids, nrow(x)), index_node(names(x)), NULL, items = columns)
}

# Python sees the transpose, which is the same memory.
matrix_node <- function(x, columns = colnames(x), rows = rownames(x), complete = FALSE) {
  attrs <- if (!is.null(attr(x, mark))) as_node(attributes(x)[mark])
  node("matrix", array_node(x, complete), index_node(columns, ncol(x)), index_node(rows, nrow(x)),
       attrs)
}

row_ids <- function(x) {
  if (.row_names_info(x) > 0) rownames(x)
}

twin <- function(x) {
  kept <- attr(x, "python")
  if (!is.null(kept$fits)) list2env(as.list(kept$fits), session$fits)
  if (!is.null(kept$archive)) return(node("archive", kept$class, kept$archive))
  if (is.null(kept$stored)) fail("an object of class ", class(x)[1], " cannot be used here")
  matrices <- lapply(unclass(x)[kept$matrices], matrix_node)
  node("stored", kept$stored, dict_node(kept$matrices, list_node(matrices)))
}

from_node <- function(x) {
  if (is.list(x)) do.call(readers[[kinds[x[[1]]]]], x[-1]) else x
}

read_loan <- function(ticket) {
  values <- .Call(C_copy_from, ticket[1], prod(ticket[-1]))
  if (length(ticket) > 2) dim(values) <- ticket[-1]
  values
}

read_dates <- function(seconds) {
  times <- .POSIXct(seconds, "UTC")
  if (all(seconds %% 86400 == 0, na.rm = TRUE)) as.Date(times) else times
}

read_ragged <- function(lengths, flat) {
  unname(split(flat, factor(rep(seq_along(lengths), lengths), seq_along(lengths))))
}

read_dict <- function(keys, values) {
  stats::setNames(as.list(from_node(values)), as_labels(from_node(keys)))
}

as_labels <- function(x) {
  if (is.list(x)) vapply(x, paste, "", collapse = "/") else as.character(x)
}

# The levels of an index, as a named list. Unnamed row numbers are no labels, and are left out.
index_levels <- function(x) {
  names <- vapply(as.list(from_node(x[[2]])), function(name) paste(name, collapse = ""), "")
  levels <- stats::setNames(lapply(x[-(1:2)], from_node), names)
  levels[nzchar(names) | !vapply(levels, is.integer, NA)]
}

index_labels <- function(x) {
  levels <- unname(lapply(index_levels(x), as_labels))
  if (length(levels) == 1) levels[[1]] else if (length(levels)) do.call(paste, c(levels, sep = "/"))
}

# Distinct names become row names; any other index becomes the first columns.
read_frame <- function(index, header, attrs, ...) {
  columns <- stats::setNames(lapply(list(...), from_node), index_labels(header))
  if (is.null(names(columns))) names(columns) <- seq_along(columns)
  levels <- index_levels(index)
  ids <- if (length(levels) == 1) levels[[1]]
  as_row_names <- is.character(ids) && !anyNA(ids) && !anyDuplicated(ids)
  if (!as_row_names) {
    names(levels)[!nzchar(names(levels))] <- "name"
    columns <- c(levels, columns)
  }
  table <- list2DF(columns, length(from_node(index[[3]])))
  if (as_row_names) rownames(table) <- ids
  with_attributes(table, from_node(attrs))
}

read_matrix <- function(values, index, header, attrs) {
  x <- from_node(values)
  dimnames(x) <- list(index_labels(header), index_labels(index))
  x <- with_attributes(x, from_node(attrs))
  if (!is.null(attr(x, mark))) class(x) <- c("vo_normalized", class(x))
  x
}

with_attributes <- function(x, values) {
  for (name in names(values)) attr(x, name) <- values[[name]]
  x
}

readers <- list(
  array = function(x, type) if (is.null(names(x))) from_node(x) else x,
  loan = read_loan,
  dates = read_dates,
  sequence = identity,
  list = function(...) lapply(list(...), from_node),
  ragged = read_ragged,
  tuple = from_node,
  dict = read_dict,
  index = function(names, first, ...) from_node(first),
  series = function(values, index, name) stats::setNames(from_node(values), index_labels(index)),
  frame = read_frame,
  matrix = read_matrix,
  result = function(...) read_result(...)
)
