#' Methods that results share
#'
#' A result is a list whose fields have the names that they have in Python; `names(x)` lists them.
#' Tables are data frames. An estimate has `estimate`, `se`, `ci_low` and `ci_high` (95%), and a
#' `reason` where a figure is undefined, and a `note` on what was inferred. A comparison is also an
#' `htest`.
#'
#' @param x,object A result.
#' @param parm Ignored: there is one estimate.
#' @param level The confidence level of the interval.
#' @param ... Ignored.
#' @return `as.data.frame()` gives the main table, and `summary()` the text with that table.
#' @examples
#' area <- vo_auc(c(0, 0, 0, 1, 1, 1), c(1, 2, 4, 3, 5, 6))
#' coef(area)
#' confint(area, level = 0.9)
#' as.data.frame(area)
#' @name vo_result
NULL

# from_r/results.py describes the layout.
read_result <- function(numbers, texts, ...) {
  own <- seq_len(numbers[1])
  numbers <- numbers[-1]
  texts <- readBin(texts, "character", sum(texts == 0))
  Encoding(texts) <- "UTF-8"
  fields <- c(as.list(numbers[-own]), as.list(texts[-own]), lapply(list(...), from_node))
  names(fields) <- texts[own]
  fields <- fields[numbers[own]]
  x <- fields[!startsWith(names(fields), ".")]
  class(x) <- c(class_name(fields$.class), if (!is.null(fields$.label)) "vo_estimate", "vo_result")
  attr(x, "text") <- fields$.text
  attr(x, "python") <- list(class = fields$.class, archive = fields$.archive,
                            stored = fields$.stored, matrices = fields$.matrices,
                            rows = fields$.rows,
                            fits = if (!is.null(fields$.fits)) keep_fits(fields$.fits))
  if (is.null(fields$.label)) {
    attr(x, "table") <- fields$.table
    return(if (fields$.class == "GeneSets") as_gene_sets(x) else x)
  }
  attr(x, "label") <- fields$.label
  if (fields$.class == "Comparison") as_htest(x) else x
}

class_name <- function(python_class) {
  if (is.null(session$classes[[python_class]])) {
    words <- gsub("([a-z0-9])([A-Z])", "\\1_\\2", sub("Result$", "", python_class))
    session$classes[[python_class]] <- paste0("vo_", tolower(words))
  }
  session$classes[[python_class]]
}

as_htest <- function(x) {
  x$statistic <- stats::setNames(x$statistic, if (is.finite(x$df)) "t" else "z")
  x$parameter <- if (is.finite(x$df)) c(df = x$df)
  x$p.value <- x$pvalue
  x$conf.int <- structure(c(x$ci_low, x$ci_high), conf.level = 0.95)
  x$estimate <- c(difference = x$estimate)
  x$null.value <- c(difference = 0)
  x$stderr <- x$se
  x$alternative <- "two.sided"
  class(x) <- c(class(x), "htest")
  describe_test(x, "Paired comparison", "first less second")
}

describe_test <- function(x, method, first, second = NULL) {
  label <- function(side) if (is.character(side)) side[1] else deparse(side, nlines = 1)
  x$method <- method
  x$data.name <- if (is.null(second)) first else paste(label(first), "less", label(second))
  x
}

#' @rdname vo_result
#' @export
print.vo_result <- function(x, ...) {
  for (line in strsplit(attr(x, "text"), "\n")[[1]]) {
    # Lines that are laid out in columns stay as they are.
    writeLines(if (grepl("  ", line)) line else strwrap(line, getOption("width") + 1))
  }
  invisible(x)
}

#' @export
print.vo_comparison <- function(x, ...) {
  print(structure(unclass(x), class = "htest"), ...)
  if (!is.null(x$reason)) writeLines(paste("Undefined:", x$reason))
  if (!is.null(x$note)) writeLines(x$note)
  invisible(x)
}

#' @rdname vo_result
#' @export
as.data.frame.vo_result <- function(x, ...) {
  if (is.null(attr(x, "table"))) fail("this result has no main table; see names(x)")
  attr(x, "table")
}

#' @export
as.data.frame.vo_estimate <- function(x, ...) {
  fields <- unclass(x)
  single <- names(fields)[vapply(fields, function(f) is.numeric(f) && length(f) == 1, NA)]
  repeated <- c("df", "parameter", "p.value", "null.value", "stderr")
  columns <- union(c("estimate", "se", "ci_low", "ci_high"), setdiff(single, repeated))
  data.frame(lapply(fields[columns], unname), row.names = attr(x, "label"))
}

#' @rdname vo_result
#' @export
summary.vo_result <- function(object, ...) {
  table <- if (inherits(object, "vo_estimate")) as.data.frame(object) else attr(object, "table")
  structure(list(table = table), text = attr(object, "text"), class = "vo_summary")
}

#' @export
print.vo_summary <- function(x, digits = 3, ...) {
  print.vo_result(x)
  if (!is.null(x$table)) {
    cat("\n")
    print(Filter(function(column) !all(is.na(column)), x$table), digits = digits, ...)
  }
  invisible(x)
}

#' @rdname vo_result
#' @export
coef.vo_estimate <- function(object, ...) {
  stats::setNames(object$estimate, attr(object, "label"))
}

#' @rdname vo_result
#' @export
confint.vo_estimate <- function(object, parm, level = 0.95, ...) {
  # Version 0.1.0 saved an estimate with its bounds and a Wald interval, and without a twin.
  if (is.null(attr(object, "python"))) {
    edges <- python("confidence_intervals", estimate = array_node(coef(object)),
                    se = array_node(object$se), df = object$df, bounds = attr(object, "bounds"),
                    level = level)
  } else {
    edges <- call_method(object, "confidence_interval", level = level)
  }
  interval_matrix(edges, attr(object, "label"), level)
}

interval_matrix <- function(edges, labels, level) {
  percents <- format(50 * (1 + c(-level, level)), trim = TRUE, digits = 3, scientific = FALSE)
  matrix(unlist(edges), ncol = 2, dimnames = list(labels, paste(percents, "%")))
}

#' Write a report
#'
#' Writes `report.html`, one self-contained page, and the result's tables as CSV files.
#'
#' @param x The result of [vo_study()], [vo_prognosis()], [vo_learning_curve()],
#'   [vo_leaderboard()] or [vo_mas5()].
#' @param folder Made if it is absent.
#' @param overwrite Replace what an earlier run left there.
#' @param gene_sets,annotation For a study or a prognosis: add its genes' pathways. See
#'   [vo_enrich()].
#' @param ... `figures = "svg"` or `"pdf"` also saves each figure. For a study or a prognosis,
#'   `learning_curve` adds a result of [vo_learning_curve()]. For MAS5,
#'   `keep_failed = TRUE` keeps the arrays that failed in the written matrix.
#' @return The path of the page, invisibly.
#' @examples
#' cohort <- vo_load_gse1992()
#' risks <- t(cohort$expression[1:3, ])
#' board <- vo_leaderboard(cohort$samples$time, cohort$samples$event, risks)
#' if (interactive()) browseURL(vo_write_report(board, tempfile()))
#' @export
vo_write_report <- function(x, folder, overwrite = FALSE, gene_sets = NULL, annotation = NULL,
                            ...) {
  require_class(x, c("vo_study", "vo_leaderboard", "vo_prognosis", "vo_learning_curve", "vo_mas5"))
  call_method(x, "write_report", folder = file_path(folder), overwrite = overwrite,
              gene_sets = gene_sets_node(gene_sets), annotation = annotation_node(annotation), ...)
  invisible(file.path(folder, "report.html"))
}

require_class <- function(x, classes) {
  if (!inherits(x, classes)) {
    fail("expected an object of class ", paste(classes, collapse = " or "), "; got ", class(x)[1])
  }
}
