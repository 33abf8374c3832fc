#' Pathway enrichment
#'
#' Tests whether each gene set holds more of a list's genes than chance would give it, by the
#' hypergeometric distribution. The list and the sets are first cut to the universe, and the false
#' discovery rate runs over every eligible set. `vo_protein_functions()` does the same, in both
#' directions, for classes of protein from Gene Ontology.
#'
#' @param genes The list.
#' @param gene_sets A named list of vectors; a data frame with a row for each set and gene; the
#'   path of such a table or of a GMT file; `"GO"`, `"GO:BP"`, `"GO:CC"`, `"GO:MF"` or `"KEGG"`,
#'   from Bioconductor; or a result of [vo_prepare_gene_sets()].
#' @param universe Every gene that could have been on the list. A study, or expression with genes
#'   in rows, stands for the genes that it measured. Required.
#' @param annotation Maps the list and the universe to the genes of the sets: a data frame, a named
#'   vector or list, a file, or the name of a Bioconductor package such as `"org.Hs.eg.db"`.
#' @param min_size,max_size The fewest and most genes of the universe that an eligible set has.
#' @param engine `"limma"` has `limma::goana()` or `limma::kegga()` count and test.
#' @return A data frame by set, smallest p-value first, with `overlap`, `size`, `expected`, `z`,
#'   `pvalue`, `log10_pvalue`, `fdr` and `genes`. Its attribute `notes`, printed below it, says what
#'   was dropped.
#' @examples
#' sets <- list(first = paste0("G", 1:5), second = paste0("G", 11:15))
#' vo_enrich(c("G1", "G2", "G3", "G6"), sets, universe = paste0("G", 1:20))
#' @export
vo_enrich <- function(genes, gene_sets, universe, annotation = NULL, min_size = 1, max_size = NULL,
                      engine = "native") {
  as_enrichment(python(
    "enrich", genes = list_node(as_variable(genes)), gene_sets = gene_sets_node(gene_sets),
    universe = universe_node(if (!missing(universe)) universe),
    annotation = annotation_node(annotation), min_size = min_size, max_size = max_size,
    engine = engine
  ))
}

#' @rdname vo_enrich
#' @export
vo_protein_functions <- function(genes, universe, annotation = NULL) {
  as_enrichment(python(
    "protein_functions", genes = list_node(as_variable(genes)),
    universe = universe_node(if (!missing(universe)) universe),
    annotation = annotation_node(annotation)
  ))
}

as_enrichment <- function(table) {
  class(table) <- c("vo_enrichment", class(table))
  table
}

#' @export
print.vo_enrichment <- function(x, ...) {
  NextMethod()
  writeLines(strwrap(as.character(attr(x, "notes"))))
  invisible(x)
}

universe_node <- function(x) {
  if (inherits(x, "vo_study")) x <- x$features
  if (!is.null(dim(x))) {
    if (is.null(x <- if (is.data.frame(x)) row_ids(x) else rownames(x))) {
      fail("the universe has no row names; give the genes as a vector")
    }
  }
  optional_list(x)
}

is_plain_list <- function(x) is.list(x) && !is.object(x)

gene_sets_node <- function(x) {
  # What stack() makes has the genes first.
  if (is.data.frame(x) && identical(names(x), c("values", "ind"))) x <- split(x$values, x$ind)
  if (!is_plain_list(x)) return(file_path(x))
  if (is.null(names(x))) fail("a list of genes' vectors must have names")
  if (!all(vapply(x, function(genes) is.null(genes) || is.atomic(genes), NA))) {
    fail("each item of the list must be a vector of genes")
  }
  genes <- unlist(lapply(x, function(set) as.character(plain_setting(set))), use.names = FALSE)
  # As a factor, a gene that is in many sets crosses once.
  dict_node(names(x), node("ragged", lengths(x), factor(genes, unique(genes))))
}

annotation_node <- function(x) {
  if (inherits(x, "AnnotationDb")) return(x$packageName)
  if (is.atomic(x) && !is.null(names(x))) x <- split(unname(x), names(x))
  gene_sets_node(x)
}

#' Collections of gene sets, and gene identifiers
#'
#' `vo_prepare_gene_sets()` prepares a collection once, for use with many lists.
#' `vo_identifier_table()` lists the identifiers that an installed annotation package links.
#'
#' @param source Anything that [vo_enrich()] takes as `gene_sets`.
#' @param package An installed organism or chip package.
#' @param path A GMT file or a table of sets and genes; for `vo_read_gene_list()`, a text file or
#'   a spreadsheet.
#' @param column The genes' column, if the header does not single one out.
#' @return A named list of character vectors; a character vector; or a data frame.
#' @examples
#' path <- tempfile(fileext = ".gmt")
#' writeLines(c("repair\tDNA repair\tBRCA1\tBRCA2", "cycle\tCell cycle\tCDK1\tCCNB1"), path)
#' sets <- vo_read_gene_sets(path)
#' sets$repair
#' @export
vo_prepare_gene_sets <- function(source, package = "org.Hs.eg.db") {
  python("prepare_gene_sets", source = gene_sets_node(source), package = package)
}

#' @rdname vo_prepare_gene_sets
#' @export
vo_read_gene_sets <- function(path) python("read_gene_sets", path = file_path(path))

#' @rdname vo_prepare_gene_sets
#' @export
vo_read_gene_list <- function(path, column = NULL) {
  python("read_gene_list", path = file_path(path), column = column)
}

#' @rdname vo_prepare_gene_sets
#' @export
vo_identifier_table <- function(package = "org.Hs.eg.db") {
  python("identifier_table", package = package)
}

as_gene_sets <- function(x) {
  structure(read_ragged(diff(x$offsets), x$genes[x$members + 1]), names = as_labels(x$names),
            terms = x$terms, text = attr(x, "text"), python = attr(x, "python"),
            class = "vo_gene_sets")
}

#' @export
print.vo_gene_sets <- function(x, ...) print.vo_result(x)

#' @export
as.data.frame.vo_gene_sets <- function(x, ...) {
  data.frame(set = rep(names(x), lengths(x)), gene = unlist(x, use.names = FALSE))
}

# An edited collection is a plain list, as what was prepared no longer describes it.
edit_gene_sets <- function(x, ..., value) {
  attributes(x) <- list(names = names(x))
  get(.Generic)(x, ..., value = value)
}
globalVariables(".Generic")

#' @export
`[<-.vo_gene_sets` <- edit_gene_sets

#' @export
`[[<-.vo_gene_sets` <- edit_gene_sets

#' @export
`$<-.vo_gene_sets` <- function(x, name, value) `[[<-`(x, name, value = value)

#' @export
`names<-.vo_gene_sets` <- function(x, value) stats::setNames(c(unclass(x)), value)

#' Agreement between signatures
#'
#' Cohen's kappa between every two signatures. At the level of genes, each marks each gene of the
#' universe as chosen or not. At the level of pathways, a signature of n genes marks the n pathways
#' that it is most enriched in. `vo_pairwise_kappa()` is the first level alone, for plain lists.
#'
#' @param signatures One study; or a named list of studies (one for each endpoint), of vectors of
#'   genes, or of named lists of such vectors.
#' @param lists A named list of vectors of genes.
#' @param universe Every gene that could have been chosen. Studies supply it; plain lists need it.
#' @param size Compare the top `size` genes of each ranking or list.
#' @inheritParams vo_enrich
#' @return A result (see [vo_result]) with the matrices `gene_kappa` and `pathway_kappa`, the
#'   `marked` pathways and `stability`; or one with the matrices `estimate`, `se` and `overlap`.
#' @examples
#' lists <- list(first = c("A", "B", "C"), second = c("A", "B", "D"))
#' vo_congruence(lists, universe = LETTERS[1:10])
#' vo_pairwise_kappa(lists, LETTERS)$estimate
#' @export
vo_congruence <- function(signatures, gene_sets = NULL, universe = NULL, annotation = NULL,
                          size = NULL, min_size = 1, max_size = NULL) {
  python("congruence", signatures = signatures_node(signatures),
         gene_sets = gene_sets_node(gene_sets), universe = universe_node(universe),
         annotation = annotation_node(annotation), size = size, min_size = min_size,
         max_size = max_size)
}

signatures_node <- function(x) {
  if (is.atomic(x)) return(list_node(x))
  if (is_plain_list(x)) lapply(x, signatures_node) else x
}

#' @rdname vo_congruence
#' @export
vo_pairwise_kappa <- function(lists, universe) {
  python("pairwise_kappa", lists = gene_sets_node(lists),
         universe = universe_node(if (!missing(universe)) universe))
}
