test_that("a challenge scores an R entry as survival does, with this session's packages", {
  skip_if_not_installed("survival")
  patients <- na.omit(vo_load_gse1992()$samples[c("time", "event", "age", "grade")])
  split <- rep_len(c("train", "test"), nrow(patients))
  kit <- vo_write_starter_kit(tempfile())
  unlink(Sys.glob(file.path(kit, "*.py")))
  writeLines("stop('found ', basename(find.package('validomics')))", file.path(kit, "broken.R"))
  path <- Sys.getenv("R_LIBS")
  result <- vo_challenge(survival::Surv(patients$time, patients$event), entries = kit,
                         clinical = patients[c("age", "grade")], split = split, trusted = TRUE)
  if (nzchar(Sys.getenv("CI"))) expect_false(any(grepl("on trust", unlist(result$notes))))
  expect_identical(Sys.getenv("R_LIBS"), path)

  fit <- survival::coxph(survival::Surv(time, event) ~ age + grade, patients[split == "train", ])
  expected <- survival::concordance(fit, newdata = patients[split == "test", ])$concordance
  expect_equal(coef(result), c(cox_in_r = expected))
  expect_match(result$rejected["broken", "detail"], "found validomics")
  expect_true(file.exists(vo_write_report(result, tempfile())))
})
