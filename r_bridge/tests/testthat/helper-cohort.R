make_cohort <- function(samples = 40, genes = 120, seed = 1, prefix = "s") {
  set.seed(seed)
  y <- rep_len(0:1, samples)
  X <- matrix(rnorm(genes * samples, 8), genes) + outer(seq_len(genes) <= 6, y)
  dimnames(X) <- list(paste0("g", seq_len(genes)), paste0(prefix, seq_len(samples)))
  clinical <- data.frame(
    y = y, response = factor(c("stable", "remission")[y + 1]),
    age = round(rnorm(samples, 60, 9), 1), stage = factor(sample(c("I", "II"), samples, TRUE)),
    time = rexp(samples, exp(X[1, ] - 8)), event = rbinom(samples, 1, 0.8),
    row.names = colnames(X)
  )
  list(X = X, y = y, clinical = clinical)
}

quick_study <- function(X, y, ..., seed = 0) {
  vo_study(X, y, ..., selectors = "welch", classifiers = c("dlda", "knn3"), sizes = c(2, 5),
           repeats = 1, bootstraps = 20, seed = seed)
}

expression_set <- function(cohort) {
  testthat::skip_if_not_installed("Biobase")
  Biobase::ExpressionSet(cohort$X, Biobase::AnnotatedDataFrame(cohort$clinical))
}

expect_refusal <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "validomics_error")
}

through_a_file <- function(x) {
  path <- tempfile()
  saveRDS(x, path)
  readRDS(path)
}

# What a plot puts on a page of R's own PDF device.
drawn_text <- function(code) {
  path <- tempfile()
  grDevices::pdf(path, compress = FALSE, useKerning = FALSE)
  tryCatch(code, finally = grDevices::dev.off())
  lines <- grep(") Tj", readLines(path, warn = FALSE), value = TRUE, fixed = TRUE, useBytes = TRUE)
  sub(".* Tm \\((.*)\\) Tj", "\\1", lines, useBytes = TRUE)
}
