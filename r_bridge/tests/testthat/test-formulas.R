skip_if_not_installed("survival")
library(survival)
set.seed(1)
lung <- transform(survival::lung, sex = factor(sex, 1:2, c("m", "f")))
cohort <- make_cohort(60, 30)
other <- make_cohort(40, 30, seed = 2, prefix = "v")
clinical <- function(formula, data, ...) {
  vo_prognosis(formula, data, models = "cox:clinical", repeats = 1, seed = 0, ...)
}

test_that("terms give coxph's model, and are applied to one new patient after a restart", {
  make <- function() {
    large <- rnorm(1e6)
    degrees <- 3
    Surv(time, status) ~ splines::ns(age, degrees) + log1p(ph.ecog) * sex + scale(ph.karno)
  }
  known <- stats::na.omit(lung[c("time", "status", "age", "ph.ecog", "sex", "ph.karno")])
  fit <- clinical(make(), known, horizons = 365)
  expect_lt(length(serialize(fit, NULL)), 1e6)
  fit <- through_a_file(fit)
  theirs <- coxph(make(), known)
  scores <- predict(fit, known, type = "lp")
  expect_equal(scores - mean(scores), predict(theirs) - mean(predict(theirs)), tolerance = 1e-6,
               ignore_attr = TRUE)
  alone <- predict(fit$model, known[7, -(1:2)], type = "survival", horizons = c(200, 400))
  expect_equal(c(alone), summary(survfit(theirs, known[7, ]), times = c(200, 400))$surv,
               tolerance = 2e-3)
  expect_refusal(predict(fit, known["age"]), "no column")
})

test_that("a formula that cannot be honoured is refused", {
  expect_refusal(clinical(Surv(time, status) ~ I(age > median(age)), lung), "other patients")
  expect_refusal(clinical(Surv(time, status) ~ cut(age, 3), lung), "other patients")
  expect_refusal(clinical(Surv(time, status) ~ age + strata(sex), lung), "strata")
  expect_refusal(clinical(Surv(time, status) ~ lung$age, lung), "must be a column")
  expect_refusal(clinical(Surv(time, status) ~ sqrt(time), lung), "both sides")
  expect_refusal(clinical(status ~ age, lung), "Surv")
  expect_refusal(vo_study(cohort$X, Surv(time, event) ~ 1, data = cohort$clinical), "vo_prognosis")
})

test_that("a formula serves every validation cohort, and a dot leaves out the patient", {
  table <- function(x) {
    data.frame(sample = colnames(x$X), who = paste0(colnames(x$X), "p"), x$clinical[c("y", "age")],
               row.names = NULL)
  }
  third <- make_cohort(40, 30, seed = 3, prefix = "w")
  study <- vo_study(cohort$X, y ~ ., data = table(cohort), id = "sample", groups = who,
                    validation = list(oslo = list(other$X, table(other)[40:1, ]),
                                      lund = list(third$X, table(third))),
                    models = "ridge", repeats = 1)
  expect_identical(study$model$covariates, "age")
  scores <- predict(study, other$X, data = table(other), type = "score")
  expect_equal(vo_estimate(study, by = "oslo")$estimate, vo_auc(other$y, scores)$estimate)
  expect_identical(rownames(study$transfer$table), c("oslo", "lund"))
  expect_true(any(grepl("oslo", drawn_text(plot(study$transfer)))))
})

test_that("statistics take formulas, and C of a coxph fit is survival's", {
  fit <- coxph(Surv(time, status) ~ age + ph.ecog + strata(sex), lung, weights = age / 60)
  same <- function(ours, theirs) {
    expect_equal(c(ours$estimate, ours$se^2), c(theirs$concordance, theirs$var))
  }
  same(vo_concordance(fit), concordance(fit))
  fit <- update(fit, weights = NULL, data = lung[1:100, ])
  same(vo_concordance(fit, lung[-(1:100), ]),
       concordance(fit, newdata = na.omit(lung[-(1:100), 2:6])))
  same(vo_concordance(Surv(time, status) ~ wt.loss + strata(sex), lung, na.rm = TRUE),
       concordance(Surv(time, status) ~ wt.loss + strata(sex), lung, reverse = TRUE))
  expect_refusal(vo_concordance(Surv(time, status) ~ wt.loss, lung), "missing")
  expect_refusal(vo_concordance(Surv(time, status) ~ age + sex, lung), "term sex")
  test <- vo_compare_auc(y ~ age + time, cohort$clinical, cluster = stage)
  expect_identical(test, with(cohort$clinical, vo_compare_auc(y, age, time, cluster = stage)))
  died <- ifelse(lung$status == 2, lung$time, NA)
  expect_refusal(vo_concordance(died, lung$status == 2, lung$age, na.rm = TRUE), "by their outcome")
})

test_that("riskRegression scores our models, and agrees with our figures", {
  skip_if_not_installed("riskRegression")
  fit <- vo_prognosis(Surv(time, event) ~ age, cohort$clinical, expression = cohort$X,
                      models = "ridge", horizons = 0.5, repeats = 1)
  new <- data.frame(other$clinical, t(other$X))
  theirs <- riskRegression::Score(list(ours = fit), Surv(time, event) ~ 1, new, times = c(0.3, 0.5))
  new$risk <- predict(fit, other$X, data = other$clinical, type = "risk")[, 1]
  expect_equal(theirs$AUC$score$AUC[2],
               vo_auc_at(Surv(time, event) ~ risk, new, horizon = 0.5)$estimate)
  expect_equal(theirs$Brier$score$Brier[4],
               vo_brier_at(Surv(new$time, new$event), new$risk, 0.5)$estimate)
})

test_that("a multi-state Surv object names its causes", {
  d <- transform(cohort$clinical,
                 state = factor(event * (1 + y), 0:2, c("well", "relapse", "death")))
  expect_identical(vo_auc_at(Surv(time, state) ~ age, d, horizon = 0.5, cause = "death"),
                   vo_auc_at(d$time, d$event * (1 + d$y), d$age, 0.5, cause = 2))
  expect_match(clinical(Surv(time, state) ~ age, d, cause = "death")$notes,
               "competing", all = FALSE)
})

test_that("the row numbers of a sorted table never pair predictions with other patients", {
  skip_if_not_installed("generics")
  sorted <- lung[order(lung$age), ]
  fit <- clinical(Surv(time, status) ~ age, lung)
  risk <- predict(fit, sorted, type = "lp")
  expect_equal(vo_concordance(Surv(time, status) ~ risk, sorted)$estimate,
               vo_concordance(Surv(time, status) ~ age, lung)$estimate)
  expect_equal(with(generics::augment(fit, sorted), cor(.score, age)), 1)
})
