echo <- function(x) python("echo", value = x)

test_that("NA survives in every kind of column", {
  table <- data.frame(
    logical = c(TRUE, NA, FALSE), integer = c(NA, 1L, .Machine$integer.max),
    double = c(pi, NA, Inf),
    factor = factor(c("b", NA, "b"), c("b", "unused", "a")), ordered = ordered(c(2, 1, NA)),
    text = c("NA", NA, "\u03b2 \"x\"\n"), date = as.Date(c("2009-03-02", NA, "1931-01-01")),
    row.names = c("one", "NA", "3")
  )
  expect_identical(echo(table), table)
  expect_identical(echo(table[2, ]), table[2, ])
  for (column in table) expect_identical(echo(array_node(column)), column)
})

test_that("one-element vectors stay vectors", {
  for (x in list(TRUE, NA, 1L, NA_integer_, 2.5, "a", NA_character_, factor("a"))) {
    expect_identical(echo(array_node(x)), x)
    expect_identical(echo(series_node(x, "only")), stats::setNames(x, "only"))
  }
  expect_identical(rownames(vo_enrich("A", list(set = "A"), c("A", "B"))), "set")
})

test_that("matrices keep their values and dimnames, whether copied or lent", {
  for (genes in c(1, 3, 3000)) {
    X <- make_cohort(4, genes)$X
    X[1, 2] <- NA
    before <- X + 0
    expect_identical(t(as.matrix(echo(matrix_node(X)))), before)
    expect_identical(X, before)
  }
  long <- c(rnorm(5000), NA, -Inf)
  expect_identical(echo(array_node(long)), long)
})

test_that("R lets go of a matrix when Python has, even after an error", {
  cohort <- make_cohort()
  quick_study(cohort$X, cohort$y)
  expect_null(session$lent)
  expect_refusal(quick_study(cohort$X, rep(1, 40)), "only one class")
  vo_auc(0:1, 1:2)
  expect_null(session$lent)
})

test_that("pair counts beyond R's integers are exact", {
  result <- vo_concordance(1:70000, rep(1, 70000), 70000:1)
  expect_identical(result$estimate, 1)
  expect_identical(result$concordant, 2449965000)
})

test_that("errors are R conditions in R's terms", {
  error <- expect_refusal(vo_auc(c(0, 1, 1), c(1, NA, 3)), "missing \\(NA\\) at position 2$")
  expect_identical(conditionCall(error)[[1]], quote(vo_auc))
  expect_refusal(vo_auc(c(FALSE, NA, TRUE), 1:3), "position 2")
  expect_refusal(vo_auc(c(0L, 1L, NA), 1:3), "position 3")
  cohort <- make_cohort()
  cohort$X["g7", "s3"] <- NA
  expect_refusal(vo_fisher_scores(cohort$X, cohort$y), "'s3'.*'g7'")
  expect_refusal(vo_fisher_scores(t(cohort$X), cohort$y), "genes in rows")
  expect_refusal(vo_concordance(1:3, c(1, 1, 1), 1:3, metod = "uno"), "unused argument metod")
  expect_refusal(vo_study(cohort$X, cohort$y, classifiers = function(X, y) 1), "R function")
  expect_refusal(vo_auc(cohort$y, cohort$clinical$typo), "score is NULL")
  expect_refusal(vo_fisher_scores(cohort$X, "y"), "only of an ExpressionSet")
  expect_refusal(vo_read_expression(tempfile("absent")), "absent")
})

test_that("calls work in forked children", {
  skip_on_os("windows")
  cohort <- make_cohort()
  run <- function(seed) quick_study(cohort$X, cohort$y, seed = seed, n_jobs = 2)$table
  expected <- lapply(1:2, run)
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), expected)
})

test_that("nothing of survival, pROC or affy can be masked", {
  expect_match(getNamespaceExports("validomics"), "^vo_")
})

test_that("an interrupt while Bioconductor works is an interrupt", {
  skip_on_os("windows")
  vo_auc(0:1, 1:2)
  run <- session$wire$run
  on.exit(session$wire$run <- run)
  session$wire$run <- function(request) {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(10)
  }
  expect_identical(tryCatch(vo_identifier_table("slow.db"), interrupt = class)[1], "interrupt")
})
