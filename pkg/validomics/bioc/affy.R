# Affymetrix files and MAS5, through affyio, makecdfenv and affy. Cells count from 0, as in Python.

versions <- function(packages) {
  need(packages)
  found <- lapply(packages, function(package) as.character(utils::packageVersion(package)))
  c(list(R = as.character(getRversion())), structure(found, names = packages))
}

read_cel <- function(path) {
  header <- affyio::read.celfile.header(path, info = "full")
  size <- header[["CEL dimensions"]]
  if (!isTRUE(all(size > 0) && prod(size) < file.size(path))) {
    stop("its header gives a size that the file cannot hold")
  }
  intensity <- affyio::read_abatch(path, FALSE, FALSE, FALSE, header$cdfName, size, FALSE)
  list(intensity = intensity, size = size, scan_date = paste(header$ScanDate, collapse = " "))
}

read_layout_file <- function(path) {
  need("makecdfenv")
  made <- makecdfenv::make.cdf.env(
    basename(path), dirname(path), return.env.only = FALSE, verbose = FALSE
  )
  flatten_layout(made$env, c(made$syms$SIZEX, made$syms$SIZEY))
}

layout_package_for <- function(chip) {
  need("affy")
  affy::cleancdfname(chip)
}

read_layout_package <- function(package) {
  need(package)
  size <- getExportedValue(package, sub("cdf$", "dim", package))
  flatten_layout(getExportedValue(package, package), c(size$NCOL, size$NROW))
}

flatten_layout <- function(sets, size) {
  names <- sort(ls(sets, all.names = TRUE, sorted = FALSE), method = "radix")
  pairs <- mget(names, sets)
  cells <- do.call(rbind, unname(pairs)) - 1
  list(
    size = as.integer(size), probe_sets = names, pairs = vapply(pairs, nrow, 0L),
    pm = as.double(cells[, 1]), mm = as.double(cells[, 2])
  )
}

# `intensity` is cells x arrays. Signals are left unscaled: QC needs the scale factor itself.
run_mas5 <- function(intensity, size, pairs, pm, mm) {
  need("affy")
  ids <- sprintf("set%07d", seq_along(pairs))
  sets <- split.data.frame(cbind(pm = pm, mm = mm) + 1, rep(ids, pairs))

  # affy's own search for a layout ends in a download, so it is given this one place to look.
  settings <- getOption("BioC")
  settings$affy$probesloc <- list(
    list(what = "environment", where = list2env(list(layout = list2env(sets))))
  )
  before <- options(BioC = settings)
  on.exit(options(before))

  colnames(intensity) <- seq_len(ncol(intensity))
  batch <- methods::new(
    methods::getClass("AffyBatch", where = asNamespace("affy")),
    exprs = intensity, cdfName = "layout", ncol = size[1], nrow = size[2]
  )
  utils::capture.output( # affy draws a progress bar whatever `verbose` says
    signal <- Biobase::exprs(affy::mas5(batch, normalize = FALSE, verbose = FALSE))
  )
  pvalues <- Biobase::assayDataElement(affy::mas5calls(batch, verbose = FALSE), "se.exprs")
  list(signal = signal[ids, , drop = FALSE], pvalues = pvalues[ids, , drop = FALSE])
}
