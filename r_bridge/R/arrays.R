#' MAS5 signals, detection calls and quality control
#'
#' Gives the numbers of `affy::mas5()` and `affy::mas5calls()`, and holds each array to MAQC-II's
#' quality gates. Each array is processed alone, so nothing passes between training and validation
#' samples. A damaged file is skipped with a warning. Reading CEL files needs the Bioconductor
#' packages affyio and, for a CDF file, makecdfenv; nothing is installed unasked.
#'
#' @param cel_files Files, folders or wildcard patterns; or an `AffyBatch`.
#' @param cdf The chip's layout: a CDF file, or the name of a package. By default, the installed
#'   package for the chip. An `AffyBatch` may also take a CDF environment, and by default takes the
#'   one in the workspace that it names.
#' @param engine `"native"`, or `"bioconductor"` to run affy itself.
#' @param target What each array's trimmed mean signal is scaled to. It does not affect the gates.
#' @param gates A named list or vector of limits for `percent_present`, `scale_factor`, `actin_3_5`
#'   and `gapdh_3_5`. `NA` turns a gate off.
#' @param controls A named list of control probe sets: `actin`, `gapdh` and `spike_ins`.
#' @param alpha The p-values below which a call is present, and marginal. By default, the chip's.
#' @param chip The chip type to process, where the files are of several.
#' @param x A result of `vo_mas5()`.
#' @param keep_failed Keep the arrays that failed quality control.
#' @inheritParams vo_study
#' @return A result (see [vo_result]) with the matrices `signal`, `pvalues` and `calls` (probe sets
#'   in rows, every array in), and the data frames `qc` and `skipped`. `vo_log2_signal()` gives the
#'   log2 signals of the arrays that passed, ready for [vo_study()].
#' @seealso [vo_plot], [vo_write_report()]
#' @examples
#' if (requireNamespace("makecdfenv", quietly = TRUE)) {
#'   made <- vo_simulate_arrays(tempfile(), arrays = 4)
#'   arrays <- vo_mas5(made$cel_files, made$cdf)
#'   print(arrays)
#'   head(vo_log2_signal(arrays))
#' }
#' @export
vo_mas5 <- function(cel_files, cdf = NULL, engine = "native", target = 500, gates = NULL,
                    controls = NULL, alpha = NULL, chip = NULL, n_jobs = -1,
                    progress = interactive()) {
  settings <- list(engine = engine, target = target, gates = gates, controls = controls,
                   alpha = unname(alpha), n_jobs = n_jobs, progress = progress)
  if (!inherits(cel_files, "AffyBatch")) {
    return(python("mas5", cel_files = list_node(file_path(cel_files)), cdf = file_path(cdf),
                  chip = chip, .arguments = settings))
  }
  batch <- cel_files
  size <- as.integer(c(batch@ncol, batch@nrow))
  if (is.null(cdf)) cdf <- get0(batch@cdfName, globalenv(), mode = "environment")
  dates <- as.character(Biobase::protocolData(batch)$ScanDate)
  python(
    "mas5_of_batch", intensity = matrix_node(as_doubles(Biobase::exprs(batch)), rows = NULL),
    size = size, dates = list_node(dates[seq_along(Biobase::sampleNames(batch))]),
    cdf = if (is.environment(cdf)) layout_fields(cdf, size) else file_path(cdf),
    chip = c(chip, batch@cdfName)[1], .arguments = settings
  )
}

layout_fields <- function(cdf, size) {
  if (is.null(session$exchange)) start_python()
  script <- new.env(parent = session$wire)
  sys.source(file.path(session$scripts, "affy.R"), script)
  lapply(script$flatten_layout(cdf, size), array_node)
}

#' @rdname vo_mas5
#' @export
vo_log2_signal <- function(x, keep_failed = FALSE) {
  require_class(x, "vo_mas5")
  python("mas5_log2", result = x, keep_failed = keep_failed)
}

#' Write the CEL files of a made-up chip
#'
#' Arrays alternate between two groups, and the second half has a batch effect.
#'
#' @param folder Where the CEL files, their CDF and `samples.csv` go.
#' @param arrays How many arrays.
#' @param probe_sets How many probe sets beside the controls, or their names.
#' @param changed The probe sets that are twice as high in group 1: the first so many, or by name.
#' @param degraded How many arrays, from the last, fail quality control.
#' @param overwrite Write into a folder that already holds files.
#' @inheritParams vo_study
#' @return A list of `cel_files`, `cdf`, `samples` and the true log2 `expression`.
#' @examples
#' vo_simulate_arrays(tempfile(), arrays = 4)$samples
#' @export
vo_simulate_arrays <- function(folder, arrays = 12, probe_sets = 300, changed = 20, degraded = 1,
                               seed = NULL, overwrite = FALSE) {
  c(python("simulate_arrays", folder = file_path(folder), arrays = arrays,
           probe_sets = count_or_names(probe_sets), changed = count_or_names(changed),
           degraded = degraded, seed = draw_seed(seed), overwrite = overwrite))
}

#' Supervised normalisation
#'
#' Removes batch and intensity-dependent array effects, and keeps the biology that is named.
#'
#' **Never put the outcome that you will predict in `biological`.** Every sample would be adjusted
#' with its own label, and cross-validation would look better than it is. [vo_study()],
#' [vo_prognosis()] and [vo_signature_classifier()] refuse such a matrix. They know it by a mark
#' that survives subsetting, arithmetic and [saveRDS()], but not `cbind()`, `as.data.frame()` or a
#' text file.
#'
#' @param X Log expression with no gaps, and genes in rows. See [validomics-package] for its forms.
#' @param biological,adjustment The variables whose effects are kept, and removed: a vector, a data
#'   frame with samples in rows, or columns' names. Text, dates and factors are classes; so are
#'   whole numbers that average three samples or more a value.
#' @param array_effects `FALSE` removes only the adjustment terms.
#' @param continuous Names of whole-number variables, such as age, that are not classes.
#' @return A result (see [vo_result]) with `normalized` (a matrix, or the kind of Bioconductor
#'   object that `X` was), `pi0`, and each gene's `pvalues`.
#' @examples
#' batch <- rep(c("a", "b"), each = 6)
#' tissue <- rep(c("tumour", "normal"), 6)
#' X <- matrix(rnorm(300 * 12, rnorm(300, 8, 2)), 300) + outer(rnorm(300), batch == "b")
#' fit <- vo_snm(X, biological = tissue, adjustment = batch)
#' fit
#' @export
vo_snm <- function(X, biological = NULL, adjustment = NULL, array_effects = TRUE,
                   continuous = NULL) {
  variables <- function(x, name) {
    single <- is.atomic(x) && is.null(dim(x)) && !is.null(x)
    by_name <- is.character(x) && is_container(X) && length(x) != ncol(X)
    if (single && !by_name) per_sample(x, name = name) else per_sample_table(x, X)
  }
  data <- cohort(X = per_sample_matrix(X),
                 biological = variables(biological, name_of(substitute(biological))),
                 adjustment = variables(adjustment, name_of(substitute(adjustment))))
  fit <- python("snm", array_effects = array_effects, continuous = optional_list(continuous),
                .arguments = data)
  fit$normalized <- in_form_of(X, fit$normalized)
  attr(fit, "table") <- data.frame(pvalue = fit$pvalues)
  attr(fit, "python") <- NULL
  fit
}

in_form_of <- function(original, values) {
  dimnames(values) <- dimnames(original)
  if (!is_container(original)) return(values)
  if (inherits(original, "ExpressionSet")) {
    Biobase::exprs(original) <- values
  } else {
    SummarizedExperiment::assay(original) <- values
  }
  original
}

# A matrix that bears snm's mark. Bioconductor's methods must know it for a matrix.
setOldClass(c("vo_normalized", "matrix"))

#' @export
`[.vo_normalized` <- function(x, ...) {
  part <- NextMethod()
  if (is.matrix(part)) attributes(part)[c(mark, "class")] <- attributes(x)[c(mark, "class")]
  part
}

#' @export
print.vo_normalized <- function(x, ...) {
  print(array(x, dim(x), dimnames(x)), ...)
  invisible(x)
}

#' One copy-number value for each gene
#'
#' A gene with one probe takes that probe, and one with two their mean. With more, probes are
#' weighted by how much of their variance the gene's first principal component explains.
#'
#' @param X Log ratios, with probes in rows.
#' @param genes Each probe's gene: one for each row, or a vector named by probe, in which a probe
#'   may recur. Probes without a gene are left out.
#' @return A matrix with genes in rows.
#' @examples
#' vo_summarize_copy_number(matrix(rnorm(20), 5), c("MYC", "MYC", "MYC", "TP53", NA))
#' @export
vo_summarize_copy_number <- function(X, genes) {
  python("summarize_copy_number", genes = per_gene(genes),
         .arguments = cohort(X = per_sample_matrix(X)))
}
