cohort <- make_cohort(60, 8)
X <- cohort$X
patients <- cohort$clinical
logistic <- function(type) {
  vo_learner(function(x, y) glm(y ~ ., binomial, data.frame(x[, c("g1", "g7")], y)),
             function(model, x) predict(model, data.frame(x), type = type))
}

test_that("an R learner that repeats a built-in one gives its held-out predictions", {
  skip_if_not_installed("survival")
  cox <- vo_learner(function(x, y) survival::coxph(y ~ x),
                    function(model, x) x %*% coef(model) - sum(model$means * coef(model)),
                    features = "clinical")
  fit <- vo_prognosis(Surv(time, event) ~ age + stage, patients, expression = X, repeats = 2,
                      models = list(mine = cox), compare = c("mine", "cox:clinical"))
  held_out <- vo_held_out(fit)
  gaps <- with(held_out, tapply(mine - `cox:clinical`, list(`repeat`, fold), sd))
  expect_lt(max(gaps), 1e-6)
  expect_equal(unname(fit$added_value$estimate), 0)
  expect_equal(predict(through_a_file(fit), patients, type = "risk"),
               predict(fit, patients, type = "risk", model = "cox:clinical"), tolerance = 1e-5)
})

test_that("a forest that comes first is the headline, with risks from its out-of-bag scores", {
  skip_if_not_installed("survival")
  skip_if_not_installed("ranger")
  slope <- function(...) {
    forest <- vo_learner(function(x, y) ranger::ranger(x = x, y = y, num.trees = 30),
                         function(model, x) rowSums(predict(model, x)$chf), ...)
    fit <- vo_prognosis(Surv(time, event) ~ 1, patients, expression = X, repeats = 1, seed = 1,
                        models = list(forest = forest))
    expect_identical(fit$model$name, "forest")
    vo_calibration_check(fit)$slope$estimate
  }
  expect_gt(slope(fitted = function(model) rowSums(model$chf)), slope())
})

test_that("probabilities and log odds are each taken for what they are", {
  study <- vo_study(X, cohort$y, models = list(p = logistic("response"), odds = logistic("link")),
                    repeats = 2)
  held_out <- vo_held_out(study)
  expect_equal(held_out$p, plogis(held_out$odds))
  brier <- confint(study, c("p", "odds"), metric = "brier")
  expect_equal(brier[1, ], brier[2, ])
  first <- study$folds[[1]] == 1
  by_hand <- glm(y ~ g1 + g7, binomial, data.frame(t(X), y = cohort$y)[!first, ])
  expect_equal(held_out$odds[which(first)], unname(predict(by_hand, data.frame(t(X[, first])))))
  saved <- through_a_file(study)
  expect_equal(predict(saved$model, X[8:1, ], type = "response"),
               predict(saved, X, type = "response", model = "odds"))
  expect_refusal(vo_save(study$model, tempfile()), "built-in")
  expect_length(attr(study, "python")$fits, 2)
})

test_that("classes and numbers have their own y, and classes are matched by name", {
  subtype <- c("b", "c", "a")[1 + (X[1, ] > 8) + (X[1, ] > 9)]
  nearest <- vo_learner(
    function(x, y) rev(tapply(x[, "g1"], y, mean)),
    function(model, x) proportions(exp(-4 * outer(x[, "g1"], model, "-")^2), 1)
  )
  study <- vo_study(X, subtype, kind = "classes", models = list(mine = nearest), repeats = 1)
  expect_gt(mean(predict(study, X, type = "class") == subtype), 0.85)
  expect_identical(colnames(predict(study, X, type = "prob")), c("a", "b", "c"))
  line <- vo_learner(function(x, y) lm.fit(cbind(1, x), y), function(m, x) cbind(1, x) %*% coef(m))
  y <- X[1, ] + rnorm(60)
  study <- vo_study(X, y, kind = "continuous", models = list(mine = line), repeats = 1)
  expect_equal(predict(study, X, type = "response"), fitted(lm(y ~ t(X))))
})

test_that("set.seed governs a learner, which leaves the user's stream alone", {
  random <- vo_learner(function(x, y) rnorm(ncol(x)), function(model, x) x %*% model)
  run <- function(seed, model = random) {
    set.seed(seed)
    list(vo_held_out(vo_study(X, cohort$y, models = list(mine = model), repeats = 1)), runif(1))
  }
  expect_identical(first <- run(1), run(1))
  expect_false(identical(first[[1]], run(2)[[1]]))
  expect_identical(first[[2]], run(1, "ridge")[[2]])
})

test_that("a failure names the learner and the fold, and an interrupt is one", {
  run <- function(fit, predict = function(model, x) x[, 1]) {
    vo_study(X, cohort$y, models = list(mine = vo_learner(fit, predict)), repeats = 1)
  }
  calls <- 0
  expect_refusal(run(function(x, y) if ((calls <<- calls + 1) == 4) stop("singular")),
                 "'mine' failed to fit in .*fold 3.*: singular")
  expect_refusal(run(function(x, y) 1, function(model, x) x[, 1] * NA), "'mine'.*missing")
  expect_refusal(run(function(x, y) 1, function(model, x) x[, 1:2]), "'mine'.*one number")
  expect_warning(run(function(x, y) warning("did not converge")), "did not converge")
  skip_on_os("windows")
  stopped <- tryCatch(run(function(x, y) {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(10)
  }), interrupt = class)
  expect_identical(stopped[1], "interrupt")
  expect_s3_class(run(function(x, y) vo_auc(y, x[, 1])), "vo_study")
})

test_that("an R selector that repeats Welch's chooses its genes", {
  welch <- function(x, y) {
    spread <- function(rows) apply(x[rows, ], 2, var) / sum(rows)
    sort(abs(colMeans(x[y == 1, ]) - colMeans(x[y == 0, ])) / sqrt(spread(y == 1) + spread(y == 0)))
  }
  study <- vo_study(X, cohort$y, selectors = list(mine = welch, "welch"), classifiers = "dlda",
                    sizes = c(2, 4), repeats = 1, bootstraps = 3)
  held_out <- vo_held_out(study)
  expect_identical(held_out$`mine/dlda`, held_out$`welch/dlda`)
  expect_identical(study$signatures$mine, study$signatures$welch)
})
