# R's own inputs. Each `per_*` function describes one input by its sample names, its number of
# samples, and how to make its node once cohort() has settled the names.

input <- function(ids, count, make, numbered = FALSE, table = NULL) {
  structure(list(ids = ids, count = count, make = make, numbered = numbered, table = table),
            class = "vo_input")
}

# Python matches named inputs by name. An unnamed one takes their names, if Python finds that they
# agree on an order.
cohort <- function(...) {
  inputs <- Filter(Negate(is.null), list(...))
  named <- Filter(function(x) !is.null(x$ids) && !x$numbered, inputs)
  first <- c(named, inputs)[1]
  ids <- if (length(named) > 0) first[[1]]$ids
  own <- Map(own_ids, inputs, names(inputs), list(ids))
  bare <- vapply(own, is.null, NA)
  for (name in names(inputs)[bare]) {
    if (inputs[[name]]$count != first[[1]]$count) {
      fail(name, " has ", inputs[[name]]$count, " samples, but ", names(first), " has ",
           first[[1]]$count,
           ". Expression has genes in rows and samples in columns; tables have samples in rows")
    }
  }
  if (any(bare) && !all(vapply(own[!bare], identical, NA, ids))) sample_orders(own, length(ids))
  Map(function(x, own) x$make(if (is.null(own)) ids else own), inputs, own)
}

own_ids <- function(x, name, ids) {
  if (!x$numbered && !is.null(x$ids)) return(x$ids)
  if (is.null(ids)) return(NULL)
  ids <- list_node(ids)
  if (x$numbered && python("row_numbers_are_ids", numbers = list_node(x$ids), ids = ids,
                           name = name)) {
    return(x$ids)
  }
  columns <- Filter(may_hold_ids, as.list(x$table))
  if (length(columns) > 0) {
    columns <- lapply(columns, function(column) list_node(as_ids(column)))
    python("refuse_unstated_ids", columns = columns[!duplicated(names(columns))], ids = ids,
           name = "the sample table")
  }
  NULL
}

may_hold_ids <- function(column) {
  if (!is.atomic(column) || !is.null(dim(column))) return(FALSE)
  values <- plain_values(column)
  values <- values[!is.na(values)]
  !anyDuplicated(values) && (!is.double(values) || all(unclass(values) %% 1 == 0))
}

sample_orders <- function(ids, count) {
  python("sample_orders", .arguments = lapply(ids, function(own) {
    if (is.null(own)) count else list_node(own)
  }))
}

# The same for vectors alone. Even equal names cross, as they may show who gave several samples.
vectors <- function(..., .given = list(...), .complete = FALSE) {
  given <- lapply(.given[!vapply(.given, is.null, NA)], as_variable)
  if (.complete) given <- complete_cases(given)
  ids <- lapply(given, names)
  ids <- ids[lengths(ids) > 0]
  same <- length(ids) < 2 || all(vapply(ids, identical, NA, ids[[1]]))
  if (same) {
    sent <- if (length(ids) > 0 && all(lengths(given) == length(ids[[1]]))) sample_names(ids)
    nodes <- Map(vector_node, given, names(given), list(sent), seq_along(given) == 1)
  } else {
    nodes <- do.call(cohort, lapply(given, per_sample))
  }
  attr(nodes, "ids") <- if (length(ids) > 0) ids[[1]]
  nodes
}

# One vector's repeated names may be no IDs: c(no = 0, yes = 1)[labels] leaves a few labels, and
# predict() leaves row numbers, which start again in each fold.
sample_names <- function(ids) {
  own <- ids[[1]]
  if (length(ids) > 1) return(own)
  numbered <- !any(grepl("\\D", utils::head(own, 1000)))
  if (!numbered && (!anyDuplicated(utils::head(own, 100)) || length(unique(own)) >= 10)) own
}

vector_node <- function(x, role, ids, is_first) {
  name <- attr(x, "called")
  if (identical(name, role)) name <- NULL
  if (is.null(name) && (is.null(ids) || !is_first)) array_node(x) else series_node(x, ids, name)
}

complete_cases <- function(given) {
  names <- lapply(given, attr, "called")
  given <- lapply(given, plain_values)
  orders <- python("sample_orders", .arguments = lapply(given, function(x) {
    if (is.null(names(x))) length(x) else list_node(names(x))
  }))
  given <- Map(`[`, given, orders)
  if (!is.null(given$time) && !is.null(given$event)) {
    python("refuse_loss_by_outcome", time = array_node(given$time), event = array_node(given$event))
  }
  complete <- !Reduce(`|`, lapply(given, is.na))
  Map(function(x, name) structure(x[complete], called = name), given, names)
}

as_variable <- function(x) {
  if (is.language(x)) fail("give a variable's values or its column's name, not a formula")
  if (is.null(dim(x))) return(x)
  if (inherits(x, "Surv")) fail("a Surv object can only stand for both time and event")
  if (NCOL(x) != 1) fail("expected one value for each sample; got ", ncol(x), " columns")
  if (!is.data.frame(x)) return(stats::setNames(c(x), rownames(x)))
  structure(stats::setNames(x[[1]], row_ids(x)), called = names(x))
}

per_sample <- function(x, sheet = NULL, name = attr(x, "called")) {
  if (is.null(x) || inherits(x, "vo_input")) return(x)
  if (is_column_name(x, sheet)) return(sheet_input(as_lookup(sheet, x), x))
  x <- as_variable(x)
  force(name)
  input(names(x), length(x), function(ids) series_node(x, ids, name))
}

# An expression matrix has no columns to look a name up in.
as_lookup <- function(x, name) {
  if (inherits(x, "vo_sheet")) return(x)
  if (is_container(x)) return(sheet_of(x))
  fail("'", name, "' can name a column only of an ExpressionSet, a SummarizedExperiment, a ",
       "DGEList or `data`")
}

# One variable of a sheet, or without a `name` all of them.
sheet_input <- function(sheet, name = NULL, values = sheet_columns(sheet, name)[[1]]) {
  make <- function(ids) frame_node(sheet, ids)
  if (!missing(name)) {
    force(values)
    make <- function(ids) series_node(values, ids, name)
  }
  whole <- if (is.null(attr(sheet, "whole"))) sheet else attr(sheet, "whole")
  input(attr(sheet, "ids"), nrow(sheet), make, attr(sheet, "numbered"), whole)
}

# An outcome. Python is told the name that it was typed under, which may say that it marks the
# censored or that it is in months; and the words of haven's labels.
per_outcome <- function(x, sheet = NULL, stated = NULL, from_sheet = FALSE) {
  if (is_column_name(x, sheet)) {
    sheet <- as_lookup(sheet, x)
    x <- called(sheet_columns(sheet, x)[[1]], as.name(x))
    from_sheet <- TRUE
  }
  if (is.null(x)) return(NULL)
  x <- in_words(as_variable(x), stated)
  if (!from_sheet) return(per_sample(x))
  if (length(x) != nrow(sheet)) fail("the outcome must have a value for each row of the data")
  sheet_input(sheet, attr(x, "called"), x)
}

called <- function(x, typed) {
  if (is.null(x) || !is.atomic(x) || !is.null(dim(x))) return(x)
  if (is.null(attr(x, "called"))) attr(x, "called") <- name_of(typed)
  x
}

# A measurement keeps its numbers, whatever labels they have.
stated_label <- function(is_measurement, stated) if (isTRUE(is_measurement)) 0 else stated

# A number in `stated` means one of the codes.
in_words <- function(x, stated) {
  labels <- if (inherits(x, "haven_labelled") && !is.numeric(stated)) attr(x, "labels")
  if (is.null(labels)) return(x)
  codes <- plain_values(x)
  words <- names(labels)[match(codes, labels)]
  if (anyNA(words[!is.na(codes)]) || any(stated %in% codes)) return(x)
  if (is.null(stated) && all(codes %in% c(0, 1, NA))) {
    words <- ifelse(is.na(codes), NA, paste0(codes, ":", words))
  }
  structure(words, names = names(x), called = attr(x, "called"))
}

# Samples in rows: clinical variables, or the predictions of models.
per_sample_table <- function(x, sheet = NULL, id = NULL) {
  if (is.null(x)) return(NULL)
  if (is.character(x) && is.null(dim(x)) && (is_container(sheet) || inherits(sheet, "vo_sheet"))) {
    x <- sheet_columns(as_lookup(sheet), x)
  }
  if (is.matrix(x) && is.numeric(x)) {
    columns <- names_or_numbers(colnames(x), ncol(x))
    return(input(rownames(x), nrow(x), function(ids) {
      node("transpose", matrix_node(as_doubles(x), columns, ids))
    }))
  }
  sheet_input(as_sheet(as_table(x), id))
}

# Samples in columns: genes x samples, or with `transpose = FALSE`, replicates x cases.
per_sample_matrix <- function(x, transpose = TRUE, row_names = TRUE, complete = FALSE) {
  if (is.null(x)) return(NULL)
  x <- numeric_matrix(x)
  rows <- if (row_names) names_or_numbers(rownames(x), nrow(x))
  input(colnames(x), ncol(x), function(ids) {
    values <- matrix_node(x, ids, rows, complete)
    if (transpose) values else node("transpose", values)
  })
}

per_gene <- function(x) {
  if (!is.null(names(x))) series_node(x, names(x)) else if (!is.null(x)) array_node(x)
}

names_or_numbers <- function(names, count) {
  if (is.null(names)) as.character(seq_len(count)) else names
}

# The name of the variable or the column that the user typed: x, d$x, d[["x"]] or d[, "x"].
name_of <- function(typed) {
  if (is.name(typed)) return(as.character(typed))
  if (!is.call(typed) || !is.name(typed[[1]])) return(NULL)
  last <- typed[length(typed)]
  switch(as.character(typed[[1]]),
    `$` = as.character(last[[1]]),
    `(` = name_of(last[[1]]),
    `[[` = , `[` = if (is.character(last[[1]])) last[[1]] else if (length(typed) == 3) {
      if (identical(typed[[1]], quote(`[`))) name_of(typed[[2]])
    }
  )
}
