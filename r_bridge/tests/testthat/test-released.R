# Saved by version 0.1.0, with what it then predicted.
old <- readRDS(test_path("results-v1.rds"))
cohort <- vo_load_gse1992()
new <- rownames(old$expected$study)
genes <- cohort$expression[1:60, new]

test_that("released models predict as they did", {
  for (model in old[c("study", "model")]) {
    predicted <- predict(model, genes, cohort$samples[new, "age", drop = FALSE])
    expect_equal(predicted[names(old$expected$study)], old$expected$study, ignore_attr = "notes")
  }
  expect_equal(predict(old$classifier, genes), old$expected$classifier)
  expect_named(coef(old$study), c("age", old$model$features))
  expect_equal(predict(old$curve, 50)$auc, min(sum(coef(old$curve) / c(1, 50)), 1))
})

test_that("released results keep their intervals", {
  expect_equal(confint(old$study), old$expected$study_confint)
  expect_equal(confint(old$prognosis), old$expected$prognosis_confint)
  expect_equal(unname(coef(old$prognosis)), old$prognosis$table$concordance)
  expect_equal(vo_estimate(old$prognosis_cv, "cox:genes")$se,
               old$prognosis_cv$table["cox:genes", "se"])
  for (x in list(old$auc, old$concordance, old$study$added_value)) {
    expect_equal(c(confint(x)), unname(c(x$ci_low, x$ci_high)))
  }
  expect_equal(unname(confint(old$leaderboard)[, 1]), old$leaderboard$table$ci_low)
  expect_refusal(predict(old$prognosis, genes), "kept no such model")
})

test_that("released results print, plot and report", {
  for (x in old[names(old) != "expected"]) expect_output(print(summary(x)), "[a-z]")
  figures <- list(
    study = c("models", "information", "sizes", "roc", "variance", "calibration", "permutation"),
    prognosis = c("models", "survival"), leaderboard = "scores", curve = list(NULL)
  )
  for (name in names(figures)) {
    for (which in figures[[name]]) expect_gt(length(drawn_text(plot(old[[name]], which))), 3)
  }
  said <- c(study = "metagene", prognosis = "forest:clinical", prognosis_cv = "cox:genes",
            leaderboard = "adjusted p")
  for (name in names(said)) {
    page <- readLines(vo_write_report(old[[name]], tempfile()), warn = FALSE)
    expect_match(page, said[[name]], all = FALSE)
  }
})
