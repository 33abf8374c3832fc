# Bioconductor's containers, and the table in which a column's name is looked up: the sheet.

is_container <- function(x) {
  isS4(x) && (inherits(x, c("ExpressionSet", "DGEList")) || inherits(x, "SummarizedExperiment"))
}

container_values <- function(x) {
  if (inherits(x, "ExpressionSet")) return(Biobase::exprs(x))
  if (inherits(x, "DGEList")) return(x$counts)
  assays <- SummarizedExperiment::assays(x)
  if (length(assays) != 1) {
    fail("the SummarizedExperiment must have one assay, but has ", length(assays), " (",
         toString(names(assays)), "). Choose with `assay`, where the function takes it, or with ",
         "assays(x) <- assays(x)[\"name\"]")
  }
  assays[[1]]
}

has_assays <- function(x) isS4(x) && inherits(x, "SummarizedExperiment")

# A cohort after the first may have one assay, under any name.
with_assay <- function(x, assay, first = TRUE) {
  if (is.null(assay)) return(x)
  assays <- if (has_assays(x)) SummarizedExperiment::assays(x)
  if (!first && length(assays) <= 1) return(x)
  if (is.null(assays)) fail("`assay` is for a SummarizedExperiment")
  known <- if (is.numeric(assay)) seq_along(assays) else names(assays)
  if (length(assay) != 1 || !assay %in% known) {
    fail("there is no assay '", toString(assay), "'; there are ", toString(names(assays)))
  }
  SummarizedExperiment::assays(x) <- assays[assay]
  x
}

scale_of <- function(x, scale) {
  if (identical(scale, "auto") && inherits(x, "DGEList")) "counts" else scale
}

# `data` if it is given, and else the sample data of `X`; NULL if there is neither.
sheet_of <- function(X, data = NULL, id = NULL) {
  if (!is.null(data)) {
    if (!is.data.frame(data) && !inherits(data, "DataFrame")) fail("data must be a data frame")
    return(as_sheet(data, id))
  }
  if (!is_container(X)) return(NULL)
  table <- if (has_assays(X)) {
    SummarizedExperiment::colData(X)
  } else if (inherits(X, "DGEList")) {
    X$samples
  } else {
    Biobase::pData(X)
  }
  structure(as_sheet(table), ids = colnames(X), numbered = FALSE)
}

# A plain data frame whose attribute `ids` names the rows, if anything does.
as_sheet <- function(table, id = NULL) {
  if (inherits(table, "vo_sheet")) return(table)
  columns <- lapply(seq_along(names(table)), function(j) table[[j]])
  names(columns) <- names(table)
  ids <- if (isS4(table)) rownames(table) else row_ids(table)
  numbered <- !is.null(ids) && is.integer(attr(table, "row.names"))
  if (isTRUE(id %in% names(columns))) {
    ids <- as_ids(columns[[id]])
    if (anyNA(ids)) fail("the column '", id, "' lacks the name of row ", which(is.na(ids))[1])
    columns[[id]] <- NULL
    numbered <- FALSE
  }
  structure(columns, class = c("vo_sheet", "data.frame"), row.names = .set_row_names(nrow(table)),
            ids = ids, numbered = numbered)
}

# as.character() would write 100000 as 1e+05.
as_ids <- function(x) {
  x <- plain_values(x)
  if (is.double(x)) ifelse(is.na(x), NA, sprintf("%.16g", x)) else as.character(x)
}

require_id <- function(id, ...) {
  if (is.null(id)) return()
  if (!is.character(id) || length(id) != 1) fail("id must be the name of one column")
  if (!id %in% unlist(lapply(list(...), names))) fail("no table has the column '", id, "'")
}

# Other columns, for the same samples.
with_columns <- function(sheet, columns) {
  kept <- attributes(sheet)[c("class", "ids", "numbered")]
  attributes(columns) <- c(list(names = names(columns), row.names = .set_row_names(nrow(sheet))),
                           Filter(Negate(is.null), kept))
  structure(columns, whole = sheet)
}

sheet_columns <- function(sheet, names) {
  if (length(absent <- setdiff(names, names(sheet))) > 0) {
    fail("the sample data has no column '", absent[1], "'; it has ", toString(names(sheet), 200))
  }
  with_columns(sheet, unclass(sheet)[names])
}

is_column_name <- function(x, sheet) is.character(x) && length(x) == 1 && !is.null(sheet)

# As in lm(), a bare name is first looked for among the columns of `data`.
column_or_value <- function(typed, value, data) {
  if (is.name(typed) && as.character(typed) %in% names(data)) as.character(typed) else value
}

# Python says whether a column is the batch. It need not see the others.
batch_of <- function(sheet) {
  candidates <- grep("batch", names(sheet), ignore.case = TRUE, value = TRUE)
  for (name in candidates[vapply(unclass(sheet)[candidates], is.atomic, NA)]) {
    found <- python("batch_column", table = frame_node(sheet_columns(sheet, name), NULL))
    if (is.null(found)) next
    message("The column '", name, "' is taken for the batch.")
    labels <- as.character(plain_values(sheet[[name]]))
    return(sheet_input(sheet, name, replace(labels, is.na(labels), "unknown")))
  }
}

# Likewise the column which shows that a patient gave several samples.
patient_column <- function(sheet) {
  repeats <- function(x) is.atomic(x) && is.null(dim(x)) && anyDuplicated(x) > 0
  named <- grep("id|patient|subj|participant|individual|donor", names(sheet), ignore.case = TRUE)
  if (length(columns <- Filter(repeats, unclass(sheet)[named])) == 0) return(NULL)
  name <- python("repeated_patients", table = frame_node(with_columns(sheet, columns), NULL))
  if (!is.null(name)) message("Samples with the same '", name, "' stay together in every split.")
  name
}

# Where the sheet names no patient, the sample is a patient of its own.
patients_of <- function(sheet, name, X, cohort) {
  ids <- if (is.null(sheet)) colnames(X) else attr(sheet, "ids")
  count <- if (is.null(sheet)) NCOL(X) else nrow(sheet)
  labels <- if (name %in% names(sheet)) as_ids(sheet[[name]]) else rep(NA, count)
  labels[is.na(labels)] <- paste(cohort, "sample", which(is.na(labels)))
  if (is.null(sheet)) stats::setNames(labels, ids) else sheet_input(sheet, name, labels)
}
