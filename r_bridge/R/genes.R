#' Rank genes by their concordance with survival
#'
#' Genes are ranked by the distance of Harrell's C from 0.5. The top genes' C is optimistic, because
#' they were chosen for it; [vo_prognosis()] judges a model of them.
#'
#' @param expression Genes in rows, with no gaps. See [validomics-package] for its forms.
#' @param time Follow-up times or a column's name; or a `Surv` object, and then `event` is left out.
#' @inheritParams vo_prognosis
#' @return A data frame by gene, strongest first: `rank`, and `concordance`, which is above 0.5
#'   where high expression goes with early events.
#' @examples
#' cohort <- vo_load_gse1992()
#' head(vo_rank_genes(cohort$samples$time, cohort$samples$event, cohort$expression))
#' @export
vo_rank_genes <- function(time, ...) UseMethod("vo_rank_genes")

#' @export
vo_rank_genes.Surv <- function(time, ...) with_surv(vo_rank_genes.default, ...)

#' @rdname vo_rank_genes
#' @export
vo_rank_genes.default <- function(time, event, expression, event_value = NULL, n_jobs = -1, ...) {
  refuse_more(...)
  python("rank_genes", event_value = event_value, n_jobs = n_jobs,
         .arguments = cohort(
           time = per_sample(time, expression),
           event = per_outcome(called(event, substitute(event)), expression, event_value),
           expression = per_sample_matrix(expression)
         ))
}

#' Attractor metagenes
#'
#' `vo_association()` is each gene's normalised mutual information with a target, from -1 to 1.
#' `vo_find_attractor()` follows a seed gene to the weighted mean of genes that reproduces its own
#' weights. `vo_scan_attractors()` does so from many seeds, and merges those that end in one place.
#'
#' @param expression Genes in rows, on a log scale and with no gaps.
#' @param target One value for each sample, or a column's name.
#' @param seed_gene The name of the gene to start from.
#' @param seed_genes The seeds' names, or how many of the most variable genes to use.
#' @param exponent Higher values give narrower attractors.
#' @param max_rounds When to give up on a seed.
#' @param size An attractor's strength is the association of its `size`-th gene.
#' @inheritParams vo_study
#' @return A vector by gene; a result (see [vo_result]) with each gene's `association` and each
#'   sample's `metagene`; or one with the `attractors` and their `table`.
#' @examples
#' X <- vo_load_gse1992()$expression
#' head(sort(vo_association(X, X["ESR1", ]), decreasing = TRUE))
#' vo_find_attractor(X, "CENPA")
#' @export
vo_association <- function(expression, target, n_jobs = -1) {
  python("association", n_jobs = n_jobs, .arguments = cohort(
    expression = per_sample_matrix(expression), target = per_sample(target, expression)
  ))
}

#' @rdname vo_association
#' @export
vo_find_attractor <- function(expression, seed_gene, exponent = 5, max_rounds = 100, n_jobs = -1) {
  python("find_attractor", seed_gene = as.character(plain_setting(seed_gene)), exponent = exponent,
         max_rounds = max_rounds, n_jobs = n_jobs,
         .arguments = cohort(expression = per_sample_matrix(expression)))
}

#' @rdname vo_association
#' @export
vo_scan_attractors <- function(expression, seed_genes = 100, size = 10, exponent = 5,
                               max_rounds = 100, n_jobs = -1, progress = interactive()) {
  scan <- python("scan_attractors", seed_genes = count_or_names(seed_genes), size = size,
                 exponent = exponent, max_rounds = max_rounds, n_jobs = n_jobs, progress = progress,
                 .arguments = cohort(expression = per_sample_matrix(expression)))
  # Numbered so as to index `attractors`.
  scan$seeds[] <- match(scan$seeds, scan$table$attractor)
  scan$table$attractor <- NULL
  headline <- sub("\n.*", "", attr(scan, "text"))
  rows <- utils::capture.output(print(scan$table, digits = 3))
  structure(scan, table = scan$table, text = paste(c(headline, rows), collapse = "\n"))
}

#' The genomic instability index
#'
#' The share of genes, or of the genome, whose copy-number log ratio passes a threshold either way.
#'
#' @param copy_number Genes or regions in rows, as log ratios or calls, with 0 for normal.
#' @param threshold The absolute value that a gain or loss exceeds.
#' @param lengths Each row's length, which makes this a share of the genome.
#' @return A vector by sample.
#' @examples
#' vo_genomic_instability(cbind(quiet = c(0, 0.1, 0), unstable = c(-1, 0, 0.6)))
#' @export
vo_genomic_instability <- function(copy_number, threshold = 0.2, lengths = NULL) {
  python("genomic_instability", threshold = threshold, lengths = per_gene(lengths),
         .arguments = cohort(copy_number = per_sample_matrix(copy_number)))
}

#' Read a signature's reference profile
#'
#' @param path A table with a header, and a row for each gene.
#' @param gene_column The column of identifiers; by default the first.
#' @param value_column The column of values, where it is not certain.
#' @return A vector by gene, for the `profile` of [vo_prognosis()].
#' @examples
#' path <- tempfile(fileext = ".csv")
#' writeLines(c("gene,good", "ESR1,0.4", "CENPA,-0.3", "BUB1,-0.2"), path)
#' vo_read_profile(path)
#' @export
vo_read_profile <- function(path, gene_column = NULL, value_column = NULL) {
  python("read_profile", path = file_path(path), gene_column = gene_column,
         value_column = value_column)
}
