cohort <- make_cohort(60, 30)
X <- cohort$X
study <- vo_study(X, response ~ age, data = cohort$clinical, positive = "remission",
                  models = c("lasso", "ridge"), repeats = 2, seed = 0)
p <- plogis(X[1, ] - 8.5)

test_that("each type of prediction follows from the table and the coefficients", {
  table <- predict(study, X, data = cohort$clinical)
  of_type <- function(type) predict(study, X, data = cohort$clinical, type = type)
  expect_identical(of_type("response"), stats::setNames(table$probability, colnames(X)))
  expect_identical(unname(of_type("class")), table$predicted)
  inputs <- cbind(age = cohort$clinical$age, t(X))[, names(coef(study))]
  expect_lt(sd(of_type("link") - inputs %*% coef(study)), 1e-10)
  expect_refusal(of_type("risk"), "one of response, class")
  expect_refusal(predict(study, X, tpye = "class"), "unused argument tpye")
})

test_that("tidy, glance and augment give the result's own figures", {
  skip_if_not_installed("generics")
  rows <- generics::tidy(study, metric = c("auc", "brier"), conf.level = 0.9)
  expect_identical(rows$model, rep(c("lasso", "ridge", "clinical"), each = 2))
  expect_equal(unlist(rows[4, c("conf.low", "conf.high")]),
               confint(study, "ridge", 0.9, metric = "brier"), ignore_attr = TRUE)
  expect_identical(generics::tidy(study, "comparison")$model, rownames(study$comparison))
  expect_identical(generics::tidy(study$model)$term, names(coef(study)))
  expect_identical(generics::glance(study)[c("estimate", "nobs")],
                   data.frame(estimate = vo_estimate(study)$estimate, nobs = 60L))
  held_out <- subset(generics::augment(study), model == "ridge")
  areas <- by(held_out, held_out[c("repeat", "fold")], function(fold) {
    vo_auc(observed ~ .score, fold, positive = "remission")$estimate
  })
  expect_equal(mean(areas), vo_estimate(study, "ridge")$estimate)
  sorted <- generics::augment(study, cohort$clinical[60:1, ], expression = X)
  expect_identical(sorted$.score, rev(predict(study, X, cohort$clinical)$score))
  results <- list(
    vo_auc(cohort$y, p), vo_compare_auc(cohort$y, p, X[2, ]), vo_calibration(cohort$y, p),
    vo_net_benefit(cohort$y, p), vo_brier(cohort$y, p), vo_penalized_path(X, cohort$y),
    vo_leaderboard(cohort$clinical$time, cohort$clinical$event, t(X[1:2, ])),
    vo_enrich("g1", list(set = "g1"), X), study$model, vo_decision_curve(study)
  )
  for (x in results) {
    expect_gt(nrow(generics::tidy(x)), 0)
    expect_identical(nrow(generics::glance(x)), 1L)
  }
})

test_that("a figure of one panel leaves its coordinates, a title, and the user's margins", {
  # The curve's vertices are where R's own lines() would put them.
  page <- function(code) {
    path <- tempfile()
    grDevices::pdf(path, compress = FALSE)
    graphics::par(mfrow = 1:2)
    tryCatch(code, finally = grDevices::dev.off())
    grep("^[0-9. ]+ [ml]$", readLines(path, warn = FALSE), value = TRUE, useBytes = TRUE)
  }
  check <- vo_calibration(cohort$y, p)
  drawn <- page(plot(check, main = "Ours"))
  added <- page({
    plot(check, main = "Ours")
    expect_identical(graphics::par("mar"), c(5.1, 4.1, 4.1, 2.1))
    graphics::lines(check$curve$predicted, check$curve$observed)
  })[-seq_along(drawn)]
  expect_true(all(added[c(1, length(added))] %in% drawn))
  expect_true(all(c("Ours", "Said") %in% drawn_text(plot(check, main = "Ours", xlab = "Said"))))
  expect_refusal(drawn_text(plot(vo_auc(cohort$y, p))), "no figure")
})

test_that("a path ends at coxph's fit, with genes in rows", {
  skip_if_not_installed("survival")
  outcome <- survival::Surv(cohort$clinical$time, cohort$clinical$event)
  ours <- coef(vo_penalized_path(X[1:4, ], outcome, "cox", lambdas = c(10, 1e-7)))
  expect_equal(unname(ours), unname(cbind(0, coef(survival::coxph(outcome ~ t(X[1:4, ]))))),
               tolerance = 1e-4)
  free <- coef(vo_penalized_path(X, cohort$y, lambdas = 10, unpenalized = 7))
  expect_named(which(free[, 1] != 0), "g7")
})

test_that("depth is no biomarker in a DGEList or an assay of counts", {
  skip_if_not_installed("edgeR")
  skip_if_not_installed("SummarizedExperiment")
  set.seed(1)
  depth <- outer(exp(rnorm(2000, 5, 1.5)), ifelse(cohort$y == 1, 0.6, 1))
  counts <- array(rnbinom(length(depth), 10, mu = depth), dim(depth),
                  list(paste0("g", 1:2000), colnames(X)))
  run <- function(X, ...) vo_study(X, y ~ 1, models = "ridge", repeats = 2, seed = 0, ...)
  listed <- run(edgeR::DGEList(counts, samples = cohort$clinical))
  expect_lt(vo_estimate(listed)$estimate, 0.7)
  expect_gt(vo_estimate(run(log1p(counts), data = cohort$clinical))$estimate, 0.95)
  both <- SummarizedExperiment::SummarizedExperiment(list(other = counts + 0.5, counts = counts),
                                                     colData = cohort$clinical)
  expect_identical(predict(run(both, assay = "counts"), both), predict(listed, counts))
})

test_that("a recalibrated model keeps its scores and fits the new cohort's risk", {
  other <- make_cohort(120, 30, seed = 2, prefix = "v")
  rare <- other$y == 0 | seq_len(120) <= 50
  new <- other$clinical[rare, ]
  copy <- vo_recalibrate(study, other$X[, rare], covariates = new)
  predicted <- predict(copy, other$X[, rare], new)
  expect_equal(predicted$score, predict(study, other$X[, rare], new)$score)
  expect_equal(mean(predicted$probability), mean(new$y), tolerance = 0.05)
})
