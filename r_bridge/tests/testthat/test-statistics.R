test_that("DeLong's test is an htest", {
  y <- rep(0:1, each = 4)
  new <- c(1, 2, 3, 5, 4, 6, 7, 8)
  old <- c(1, 6, 3, 7, 2, 4, 5, 8)
  test <- vo_compare_auc(y, new, old)
  expect_s3_class(test, "htest")
  expect_equal(test$statistic, c(z = 1.83711730709))
  expect_equal(test$p.value, 0.0661925797222)
  expect_output(print(test), "data:  new less old\nz = 1.8371, p-value = 0.06619")
  expect_identical(c(confint(test)), c(test$conf.int))
  expect_named(as.data.frame(test), c("estimate", "se", "ci_low", "ci_high", "statistic", "pvalue"))
})

test_that("an estimate has coef, confint and a table", {
  area <- vo_auc(rep(0:1, each = 3), c(0.9, 0.8, 0.3, 0.4, 0.2, 0.1))
  expect_equal(coef(area), c(AUC = 1 / 9))
  expect_identical(confint(area), rbind(AUC = c("2.5 %" = area$ci_low, "97.5 %" = area$ci_high)))
  expect_lt(confint(area, level = 0.8)[, "90 %"], area$ci_high)
  expect_identical(as.data.frame(area)$positives, 3)
  expect_refusal(confint(area, level = 95), "between 0 and 1")
})

test_that("an undefined figure is NA with its reason", {
  result <- vo_concordance(1:3, c(0, 0, 0), 1:3)
  expect_identical(result$estimate, NA_real_)
  expect_output(print(result), "no pair is comparable")
  expect_true(all(is.na(confint(result))))
})

test_that("named inputs are matched by name", {
  y <- c(a = 0, b = 0, c = 1, d = 1)
  result <- vo_auc(y, c(d = 4, c = 2, b = 3, a = 1))
  expect_identical(result$influence, vo_auc(y, c(1, 3, 2, 4))$influence)
  expect_named(result$influence, names(y))
  expect_refusal(vo_auc(y, c(e = 4, c = 2, b = 3, a = 1)), "only in score: 'e'.*remove the names")
})

test_that("a factor's level order never decides the positive class", {
  y <- factor(c("AML", "AML", "ALL", "ALL"))
  expect_refusal(vo_auc(y, 1:4), "name one with `positive`")
  expect_identical(vo_auc(y, 1:4, positive = "AML")$estimate, 0)
})

test_that("Surv stands for time and event, and C is survival's", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  outcome <- survival::Surv(lung$time, lung$status)
  theirs <- survival::concordance(outcome ~ lung$age, reverse = TRUE)
  ours <- vo_concordance(outcome, lung$age)
  expect_equal(c(ours$estimate, ours$se^2), c(theirs$concordance, theirs$var))
  expect_identical(vo_concordance(outcome, lung$age, "uno")$method, "uno")
  forward <- vo_compare_concordance(outcome, lung$age, lung$sex)
  expect_identical(vo_compare_concordance(outcome, b = lung$sex, lung$age), forward)
  expect_identical(forward$data.name, "lung$age less lung$sex")
  expect_identical(vo_column_concordance(outcome, lung["age"]), c(age = ours$estimate))
  expect_refusal(vo_concordance(outcome, lung$status, lung$age), "leave the event out")
  expect_refusal(vo_concordance(lung$time, lung$status, lung$age), "event_value")
  expect_refusal(vo_concordance(survival::Surv(0:1, 2:3, 0:1), 1:2), "right-censored")
})

test_that("Fisher scores take every form of expression", {
  cohort <- make_cohort()
  high <- cohort$X[, cohort$y == 1]
  low <- cohort$X[, cohort$y == 0]
  expected <- (rowMeans(high) - rowMeans(low))^2 / (apply(high, 1, var) + apply(low, 1, var))
  expect_equal(vo_fisher_scores(cohort$X, cohort$y), expected)
  expect_equal(vo_fisher_scores(as.data.frame(cohort$X), cohort$y == 1), expected)
  expect_equal(vo_fisher_scores(unname(cohort$X), cohort$clinical["y"]), unname(expected))
  expect_equal(vo_fisher_scores(cohort$X, cohort$clinical[c(2:40, 1), "y", drop = FALSE]), expected)
  expect_equal(vo_fisher_scores(expression_set(cohort), "y"), expected)
  expect_refusal(vo_fisher_scores(expression_set(cohort), "Y"), "no column 'Y'; it has y, resp")
})

test_that("kappa's table has the first rater in rows", {
  a <- c("x", "x", "x", "y")
  b <- c("x", "y", "y", "y")
  expect_equal(vo_cohen_kappa(a, factor(b))$table, table(a, b))
})

test_that("a patient's vials count once, wherever their barcodes are", {
  set.seed(1)
  patient <- rep(1:40, 2)
  sheet <- data.frame(p = runif(40), time = rexp(40), y = rep(0:1, 20))[patient, ]
  rownames(sheet) <- sprintf("TCGA.AB.%d.01%s", 1000 + patient, rep(c("A", "B"), each = 40))
  named <- stats::setNames(sheet$p, rownames(sheet))
  stated <- vo_auc(sheet$y, sheet$p, cluster = patient)$se
  expect_gt(stated, 1.3 * vo_auc(sheet$y, sheet$p)$se)
  expect_equal(vo_auc(sheet$y, named)$se, stated)
  expect_equal(vo_auc(y ~ p, sheet)$se, stated)
  expect_output(print(vo_compare_auc(sheet$y, named, sheet$time)), "80 samples are of 40 patients")
  expect_equal(vo_brier(sheet$y, named)$se, vo_brier(y ~ p, sheet[1:40, ])$se)
  expect_equal(vo_brier(y ~ p + cluster(patient), sheet)$se, vo_brier(sheet$y, named)$se)

  skip_if_not_installed("survival")
  fit <- survival::coxph(survival::Surv(time, y) ~ p, sheet)
  theirs <- sqrt(survival::concordance(fit, cluster = patient)$var)
  expect_equal(vo_concordance(fit)$se, theirs)
  expect_equal(vo_concordance(sheet$time, sheet$y, named * coef(fit))$se, theirs)
})

test_that("the names that a lookup leaves are no patients", {
  y <- c(no = 0, yes = 1)[rep(c("no", "yes"), 10)]
  expect_equal(vo_auc(y, sin(1:20))$se, vo_auc(unname(y), sin(1:20))$se)
  by_fold <- stats::setNames(sin(1:20), rep(1:10, 2))
  expect_equal(vo_auc(unname(y), by_fold)$se, vo_auc(unname(y), sin(1:20))$se)
})
