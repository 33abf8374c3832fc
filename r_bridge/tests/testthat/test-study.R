cohort <- make_cohort()
other <- make_cohort(20, seed = 2, prefix = "v")
study <- quick_study(cohort$X, cohort$y, list(other$X, other$y))

test_that("set.seed governs a study", {
  run <- function(seed) {
    set.seed(seed)
    quick_study(cohort$X, cohort$y, seed = NULL)$table
  }
  expect_identical(run(1), run(1))
  expect_false(identical(run(1), run(2)))
  expect_refusal(vo_study(cohort$X, cohort$y, checkpoint = tempfile()), "give a seed")
})

test_that("columns of an ExpressionSet serve for both cohorts", {
  by_name <- quick_study(expression_set(cohort), "response", expression_set(other),
                         positive = "remission", covariates = c("age", "stage"))
  by_value <- quick_study(cohort$X, cohort$clinical["y"], list(other$X, other$y),
                          covariates = cohort$clinical[40:1, c("age", "stage")],
                          validation_covariates = other$clinical[c("age", "stage")])
  expect_identical(by_name$table, by_value$table)
  expect_s3_class(by_name$added_value, "htest")
  predicted <- predict(by_name, expression_set(other))
  expect_identical(levels(predicted$predicted), c("stable", "remission"))
  expect_identical(predicted$score, predict(by_value, other$X, other$clinical)$score)
})

test_that("a SummarizedExperiment needs one assay", {
  skip_if_not_installed("SummarizedExperiment")
  make <- function(...) {
    SummarizedExperiment::SummarizedExperiment(list(...), colData = cohort$clinical)
  }
  expect_identical(quick_study(make(log = cohort$X), "y")$table$cv_auc, study$table$cv_auc)
  expect_refusal(quick_study(make(a = cohort$X, b = cohort$X), "y"), "one assay")
})

test_that("whole-number row names are IDs only where the matrix has them", {
  run <- function(X, covariates) {
    quick_study(X, stats::setNames(cohort$y, colnames(X)), covariates = covariates)$table
  }
  age <- data.frame(age = cohort$clinical$age, row.names = 101:140)
  expected <- run(cohort$X, age)
  numbered <- cohort$X
  colnames(numbered) <- 101:140
  expect_identical(run(numbered, age[40:1, , drop = FALSE]), expected)
})

test_that("unnamed genes are counted from 1, and unnamed samples are not shared patients", {
  unnamed <- quick_study(unname(cohort$X), cohort$y, list(unname(other$X), other$y))
  expect_identical(paste0("g", unnamed$model$features), study$model$features)
})

test_that("a gap in a lent matrix is filled, and reported", {
  gaps <- other$X
  gaps[study$model$features[1], 2] <- NA
  expect_message(predicted <- predict(study, gaps), "median")
  expect_identical(predicted$score[-2], predict(study, other$X)$score[-2])
  gaps <- cohort$X
  gaps[1, 2] <- NA
  expect_match(expect_silent(quick_study(gaps, cohort$y))$notes, "median", all = FALSE)
})

test_that("a saved study still predicts, compares, plots and reports", {
  saved <- through_a_file(study)
  expect_identical(predict(saved, other$X[120:1, 3, drop = FALSE])$probability,
                   predict(study, other$X)$probability[3])
  expect_identical(vo_estimate(saved, c("welch", "knn3"), "bootstrap")$estimate,
                   study$table$lpo_auc[2])
  expect_equal(unname(vo_compare(saved, "welch/dlda", "welch/knn3", "cv")$estimate),
               -diff(study$table$cv_auc))
  expect_named(coef(saved), study$model$features)
  expect_true("welch + knn3" %in% expect_silent(drawn_text(plot(saved))))
  expect_refusal(drawn_text(plot(saved, "pie")), "one of")
  folder <- tempfile()
  expect_true(file.exists(vo_write_report(saved, folder)))
  expect_refusal(vo_write_report(saved, folder), "overwrite")
})

test_that("study and model files load back", {
  expect_identical(vo_load_study(vo_save(study, tempfile()))$table, study$table)
  expect_identical(vo_predict(vo_save(study$model, tempfile()), other$X), predict(study, other$X))
})

test_that("a saved learning curve answers as before", {
  curve <- through_a_file(vo_learning_curve(cohort$X, cohort$y, c(24, 32, 40), selectors = "welch",
                                            classifiers = "dlda", sizes = 2, subsamples = 2))
  expect_equal(predict(curve, 50)$auc, min(sum(coef(curve) / c(1, 50)), 1))
  expect_identical(vo_patients_needed(curve, 0.8)$target, 0.8)
  expect_match(drawn_text(plot(curve)), "AUC", all = FALSE)
})

test_that("a signature classifier matches genes by name", {
  fit <- through_a_file(vo_signature_classifier(cohort$X, cohort$clinical$response, sizes = 3))
  expect_identical(predict(fit, other$X[120:1, ]), predict(fit, other$X))
  expect_refusal(predict(fit, other$X[rownames(other$X) != fit$selected[1], ]), fit$selected[1])
})
