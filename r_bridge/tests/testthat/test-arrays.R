test_that("MAS5 of files and of an AffyBatch is affy's", {
  skip_if_not_installed("affy")
  skip_if_not_installed("makecdfenv")
  made <- vo_simulate_arrays(tempfile(), arrays = 3, probe_sets = 60, seed = 0)
  ours <- through_a_file(vo_mas5(made$cel_files, made$cdf))

  layout <- makecdfenv::make.cdf.env(basename(made$cdf), dirname(made$cdf), verbose = FALSE)
  assign("validomics_layout", layout, globalenv())
  on.exit(rm("validomics_layout", envir = globalenv()))
  batch <- affy::ReadAffy(filenames = made$cel_files, cdfname = "validomics_layout",
                          sampleNames = colnames(ours$signal))
  utils::capture.output(theirs <- Biobase::exprs(affy::mas5(batch)))
  expect_equal(ours$signal[rownames(theirs), ], theirs)
  expect_identical(vo_mas5(batch)[c("signal", "calls", "qc")], ours[c("signal", "calls", "qc")])
  expect_false(reticulate::py_eval("'rpy2' in __import__('sys').modules"))

  expect_equal(vo_log2_signal(ours), log2(ours$signal[, ours$qc$passed]))
  expect_true("array03" %in% expect_silent(drawn_text(plot(ours))))
  expect_true(file.exists(vo_write_report(ours, tempfile())))
  lenient <- vo_mas5(batch, gates = c(actin_3_5 = NA, gapdh_3_5 = 100))
  expect_identical(c(ours$qc$passed[3], lenient$qc$passed[3]), c(FALSE, TRUE))

  writeLines("not an array", made$cel_files[2])
  expect_warning(vo_mas5(made$cel_files, made$cdf), "skipped", class = "validomics_warning")
})

test_that("an outcome that snm protected is refused, wherever the matrix goes", {
  cohort <- make_cohort()
  fit <- vo_snm(cohort$X, biological = cohort$clinical["y"], adjustment = cohort$clinical$stage)
  expect_identical(dimnames(fit$normalized), dimnames(cohort$X))
  altered <- through_a_file(fit$normalized)[1:50, -1] + 1
  expect_refusal(quick_study(altered, cohort$y[-1]), "protected")
  expect_s3_class(quick_study(fit$normalized, rep(0:1, each = 20)), "vo_study")

  set <- expression_set(cohort)
  normalized <- vo_snm(set, "y", "stage")$normalized
  expect_equal(c(Biobase::exprs(normalized)), c(fit$normalized))
  expect_refusal(quick_study(normalized[1:50, ], "response", positive = "stable"), "protected")
  expect_refusal(quick_study(Biobase::exprs(normalized), cohort$y), "protected")
  Biobase::exprs(set) <- fit$normalized
  expect_refusal(quick_study(set[1:50, ], "y"), "protected")

  skip_if_not_installed("SummarizedExperiment")
  both <- SummarizedExperiment::SummarizedExperiment(list(cohort$X), colData = cohort$clinical)
  expect_refusal(quick_study(vo_snm(both, "y")$normalized[1:50, -1], "y"), "protected")
})

test_that("copy number has genes in rows", {
  X <- make_cohort(3, 3)$X
  expect_equal(vo_summarize_copy_number(X, c(g3 = "B", g1 = "A", g2 = "A")),
               rbind(B = X[3, ], A = colMeans(X[1:2, ])))
})
