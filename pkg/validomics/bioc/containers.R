# ExpressionSet and SummarizedExperiment to and from plain data. An R object crosses serialised.

unpack <- function(object, path, assay) {
  x <- if (is.null(path)) unserialize(object) else readRDS(path)
  need(attr(class(x), "package"))
  if (isS4(x) && methods::is(x, "eSet")) {
    names <- Biobase::assayDataElementNames(x)
    values <- Biobase::assayDataElement(x, choose_assay(assay, names, "exprs"))
    tables <- list(Biobase::pData(x), Biobase::fData(x))
  } else if (isS4(x) && methods::is(x, "SummarizedExperiment")) {
    names <- SummarizedExperiment::assayNames(x)
    values <- SummarizedExperiment::assay(x, choose_assay(assay, names, 1))
    tables <- list(SummarizedExperiment::colData(x), SummarizedExperiment::rowData(x))
  } else {
    stop("expected an ExpressionSet or a SummarizedExperiment; got ", class(x)[1])
  }
  values <- as.matrix(values)
  if (!is.numeric(values)) stop("the assay holds ", typeof(values), " values, not numbers")
  if (anyNA(values)) storage.mode(values) <- "double"
  list(
    values = values,
    samples = unpack_table(tables[[1]], colnames(values)),
    features = unpack_table(tables[[2]], rownames(values)),
    protected = attr(x, "validomics_protected")
  )
}

choose_assay <- function(assay, names, usual) {
  if (is.null(assay)) return(usual)
  if (!assay %in% names) stop("there is no assay ", assay, "; there are: ", toString(names))
  assay
}

unpack_table <- function(table, ids) {
  columns <- lapply(seq_len(ncol(table)), function(i) table[[i]])
  list(
    ids = ids,
    names = as.character(colnames(table)),
    columns = lapply(columns, plain_column),
    is_time = vapply(columns, inherits, NA, c("Date", "POSIXt"))
  )
}

plain_column <- function(column) {
  if (inherits(column, c("Date", "POSIXt"))) return(as.double(as.POSIXct(column)))
  if (inherits(column, "Rle")) return(S4Vectors::decode(column))
  if (!is.null(dim(column)) && NCOL(column) > 1) {
    return(unname(apply(as.matrix(column), 1, paste, collapse = "; ")))
  }
  if (is.factor(column)) return(column)
  if (is.atomic(column)) return(as.vector(column))
  if (is.list(column) || methods::is(column, "AtomicList")) {
    join <- function(item) if (all(is.na(item))) NA_character_ else paste(item, collapse = "; ")
    return(vapply(as.list(column), join, "", USE.NAMES = FALSE))
  }
  as.character(column)
}

pack_table <- function(table) {
  columns <- structure(as.list(table$columns), names = table$names)
  columns[table$is_time] <- lapply(columns[table$is_time], function(seconds) {
    days <- seconds / 86400
    if (all(days == round(days), na.rm = TRUE)) .Date(days) else .POSIXct(seconds, "UTC")
  })
  list2DF(columns, length(table$ids))
}

pack <- function(class, values, samples, features, assay, protected, path) {
  dimnames(values) <- list(features$ids, samples$ids)
  if (class == "ExpressionSet") {
    need("Biobase")
    annotated <- function(table) {
      Biobase::AnnotatedDataFrame(structure(pack_table(table), row.names = table$ids))
    }
    x <- Biobase::ExpressionSet(values, annotated(samples), annotated(features))
  } else {
    need("SummarizedExperiment")
    annotated <- function(table) {
      S4Vectors::DataFrame(pack_table(table), row.names = table$ids, check.names = FALSE)
    }
    x <- SummarizedExperiment::SummarizedExperiment(
      structure(list(values), names = assay),
      colData = annotated(samples), rowData = annotated(features)
    )
  }
  attr(x, "validomics_protected") <- protected
  if (is.null(path)) serialize(x, NULL, xdr = FALSE) else saveRDS(x, path)
}
