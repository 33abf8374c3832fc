# Installed annotation packages, and enrichment by limma. Nothing here reaches the network.

# The SQLite file of a package, and the organism package that a chip package builds on.
locate <- function(package) {
  folder <- system.file("extdata", package = package)
  if (!nzchar(folder)) {
    need(package) # names the command that installs it
  }
  database <- list.files(folder, "\\.sqlite$", full.names = TRUE)
  if (length(database) != 1) {
    stop(package, " is not one of Bioconductor's annotation packages")
  }
  depends <- read.dcf(system.file("DESCRIPTION", package = package), "Depends")[1]
  related <- paste(package, depends)
  list(
    database = database,
    organism = regmatches(related, regexpr("org\\.[[:alnum:]]+\\.eg\\.db", related))
  )
}

run_goana <- function(genes, universe, species) {
  need("limma", "GO.db", "AnnotationDbi")
  counts_and_pvalues(limma::goana(genes, universe = universe, species = species))
}

run_kegga <- function(genes, universe, members, sets) {
  need("limma")
  # Without both tables, kegga would download its own from KEGG.
  counts_and_pvalues(limma::kegga(
    genes,
    universe = universe,
    gene.pathway = data.frame(as.character(members), as.character(sets)),
    pathway.names = data.frame(unique(sets), "")
  ))
}

counts_and_pvalues <- function(table) {
  data.frame(set = rownames(table), overlap = table$DE, size = table$N, pvalue = table$P.DE)
}
