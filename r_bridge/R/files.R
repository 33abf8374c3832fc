#' Read expression and sample tables
#'
#' Reads text files, gzipped or not, spreadsheets and GEO series matrices, as the `validomics`
#' command does. `vo_read_cohort()` keeps the samples that are in both files and have every outcome.
#'
#' @param path,expression A file.
#' @param samples For `vo_read_cohort()`, the file of sample data. For `vo_read_expression()`,
#'   sample IDs that settle which way up the file is.
#' @param genes_in `"rows"` or `"columns"`, where the file does not make it certain.
#' @param id_column The column of sample IDs, where it is not certain.
#' @param features Gene names that settle which way up the file is.
#' @param training The first cohort, if this is a second. Labels then take its spelling.
#' @param header_line,samples_header_line The line with the column names, counted from 1, where a
#'   title makes it uncertain. For `vo_read_cohort()`, the matrix's and the sample table's.
#' @param separator,samples_separator What stands between cells, such as `";"` or `"tab"`, likewise.
#' @param outcomes The columns that a sample must have a value in.
#' @return A matrix with genes in rows; a data frame with samples in rows; or a list of both, as
#'   `expression` and `samples`, with `notes`.
#' @examples
#' path <- tempfile(fileext = ".csv")
#' write.csv(vo_load_gse1992()$expression[1:5, 1:3], path)
#' vo_read_expression(path, genes_in = "rows")
#' @export
vo_read_expression <- function(path, samples = NULL, genes_in = NULL, features = NULL,
                               header_line = NULL, separator = NULL) {
  python("read_expression", path = file_path(path), samples = optional_list(samples),
         genes_in = genes_in, features = optional_list(features), header_line = header_line,
         separator = separator)
}

#' @rdname vo_read_expression
#' @export
vo_read_samples <- function(path, id_column = NULL, header_line = NULL, separator = NULL) {
  python("read_samples", path = file_path(path), id_column = id_column,
         header_line = header_line, separator = separator)
}

#' @rdname vo_read_expression
#' @export
vo_read_cohort <- function(expression, samples = NULL, outcomes = NULL, id_column = NULL,
                           genes_in = NULL, features = NULL, training = NULL, header_line = NULL,
                           separator = NULL, samples_header_line = NULL, samples_separator = NULL) {
  python("read_cohort", expression = file_path(expression), samples = file_path(samples),
         outcomes = optional_list(outcomes), id_column = id_column, genes_in = genes_in,
         features = optional_list(features), training = training, header_line = header_line,
         separator = separator, samples_header_line = samples_header_line,
         samples_separator = samples_separator)
}

#' A breast cancer cohort to try things on
#'
#' 124 tumours from GEO series GSE1992 (Hu et al. 2006, BMC Genomics 7:96).
#'
#' @return A list. `expression` holds log ratios of about 2,000 genes, by symbol. `samples` holds
#'   relapse-free survival (`time` in months, `event`), `er`, `grade`, `high_grade`, `nodes`, `age`
#'   and `size` (a class from 1 to 4).
#' @examples
#' str(vo_load_gse1992())
#' @export
vo_load_gse1992 <- function() c(python("load_gse1992"))
