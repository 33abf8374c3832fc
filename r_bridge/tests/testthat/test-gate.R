cohort <- make_cohort(60, 30)
X <- cohort$X
patients <- cohort$clinical
sheet <- data.frame(sample = rownames(patients), patients, row.names = NULL)
by_age <- order(patients$age)
six <- data.frame(time = 1:6, event = c(1, 1, 0, 1, 0, 1), x = c(3, 1, 2, 2, 0, 1))
run <- function(...) vo_study(..., models = "ridge", repeats = 1, seed = 0)
right <- run(X, cohort$y, covariates = patients["age"])$comparison

test_that("an unnamed input has no order where the named ones disagree", {
  sorted <- patients[by_age, ]
  expect_refusal(run(X, sorted$y, covariates = sorted["age"]), "order of y")
  expect_refusal(vo_prognosis(sorted$time, sorted$event, X, sorted["age"]), "time and event")
  expect_refusal(vo_concordance(sorted$time, sorted["event"], X[1, ]), "order of time")
  expect_identical(run(X, sorted["y"], covariates = sorted["age"])$comparison, right)
})

test_that("whole-number row names match the names that read.csv() makes of them", {
  numbered <- `rownames<-`(patients, 1000L + 1:60)[by_age, ]
  genes <- `colnames<-`(X, paste0("X", 1000 + 1:60))
  expect_identical(run(genes, y ~ age, data = numbered)$comparison, right)
  expect_refusal(run(genes, numbered$y, covariates = numbered["age"]), "order of y")
  expect_equal(vo_auc(y ~ genes[1, ], numbered)$estimate, vo_auc(cohort$y, X[1, ])$estimate)
  colnames(genes) <- paste0("GSM", 1000 + 1:60)
  expect_refusal(run(genes, y ~ age, data = numbered), "another order")
})

test_that("an ID is no predictor, and a tibble is matched by it or refused", {
  skip_if_not_installed("tibble")
  ids <- data.frame(code = sprintf("%05d", 1000 + 5 * 1:60), age = patients$age)
  expect_refusal(run(X, cohort$y, covariates = ids), "identifier.*id")
  sorted <- tibble::as_tibble(sheet[by_age, ])
  expect_identical(run(X, y ~ age, data = sorted, id = "sample")$comparison, right)
  expect_identical(run(X, "y", covariates = "age", data = sorted, id = "sample")$comparison, right)
  expect_refusal(run(X, y ~ age, data = sorted), "id = \"sample\"")
  expect_refusal(vo_auc(y ~ X[1, ], data = sorted), "id = \"sample\"")
  expect_refusal(run(X, sorted$y, covariates = sorted[c("sample", "age")], id = "sample"), "order")
  expect_refusal(run(X, y ~ age, data = sorted, id = "Sample"), "no table has")
  expect_identical(run(X, y ~ age, data = tibble::as_tibble(sheet))$comparison, right)
})

test_that("unnamed genes match only as many unnamed genes", {
  wide <- unname(rbind(X, X + 1))
  expect_refusal(run(unname(X), cohort$y, list(wide + rnorm(3600), cohort$y)), "by position")
  expect_refusal(predict(run(unname(X), cohort$y), wide), "by position")
  expect_refusal(predict(vo_signature_classifier(unname(X), cohort$y), wide), "by position")
})

test_that("a flag named for censoring is not taken for the event", {
  skip_if_not_installed("survival")
  d <- transform(six, censored = 1 - event, CNSR = 1 - event, alive = event == 0)
  message <- "may mark the patients who had no event"
  expect_refusal(vo_concordance(d$time, d$censored, d$x), message)
  expect_refusal(vo_concordance(d$time, d[["CNSR"]], d$x), message)
  expect_refusal(vo_auc_at(d$time, d[, "alive"], d$x, 3), message)
  expect_refusal(with(d, vo_compare_concordance(time, censored, x, -x)), message)
  expect_refusal(vo_concordance(Surv(time, censored) ~ x, data = d), message)
  expect_refusal(vo_column_concordance(d$time, d$censored, d["x"]), message)
  expect_refusal(vo_leaderboard(d$time, d["censored"], d["x"]), message)
  expect_refusal(vo_rank_genes(d$time, d$censored, t(d["x"])), message)
  expect_refusal(vo_prognosis(d$time, d$censored, clinical = d["x"]), message)
  expect_refusal(vo_prognosis(Surv(time, censored) ~ x, data = d), message)
  expect_refusal(vo_learning_curve(NULL, Surv(time, censored) ~ x, data = d), message)
  expect_equal(vo_concordance(d$time, d$censored, d$x, event_value = 0)$estimate, 0.772727273)
  expect_equal(vo_concordance(Surv(time, censored == 0) ~ x, d)$estimate, 0.772727273)
})

test_that("haven's missing values are missing, and its labels are read", {
  skip_if_not_installed("haven")
  coded <- replace(patients$age, 1:3, c(999, 999, -5))
  spss <- transform(sheet, age = haven::labelled_spss(coded, na_values = 999, na_range = c(-9, -1)))
  plain <- transform(sheet, age = replace(age, 1:3, NA))
  for (formula in c(y ~ age, y ~ log(age))) {
    expect_identical(run(X, formula, data = spss)$comparison,
                     run(X, formula, data = plain)$comparison)
  }
  expect_refusal(vo_auc(spss$y, spss$age), "missing")
  expect_identical(vo_auc(y ~ age, spss, na.rm = TRUE), vo_auc(plain$y[-(1:3)], plain$age[-(1:3)]))
  status <- haven::labelled(1 - six$event, c(Deceased = 0, Living = 1))
  expect_equal(vo_concordance(six$time, status, six$x)$estimate, 0.772727273)
  response <- haven::labelled(cohort$y + 1, c(stable = 1, remission = 2))
  for (positive in list(2, "remission")) {
    expect_identical(vo_auc(response, X[1, ], positive), vo_auc(cohort$y, X[1, ]))
  }
})

test_that("integer64 is a number, or an ID", {
  skip_if_not_installed("data.table")
  skip_if_not_installed("bit64")
  counts <- data.table::fread("a,b,c,d,e,f\n5000000000,1,1,1,2,1\n1,2,3,4,5,6")
  expect_equal(vo_fisher_scores(counts, rep(0:1, each = 3))[[2]], 4.5)
  table <- data.table::data.table(key_id = bit64::as.integer64(5e9 + 1:60), y = cohort$y,
                                  age = bit64::as.integer64(10 * patients$age))[by_age, ]
  found <- run(`colnames<-`(X, 5e9 + 1:60), y ~ I(age / 10), data = table, id = "key_id")
  expect_equal(found$comparison, right)
})

test_that("durations are converted, and never mixed with numbers", {
  days <- as.difftime(70 * six$time, units = "days")
  expected <- vo_concordance(70 * six$time, six$event, six$x, horizon = 210)
  weeks <- as.difftime(30, units = "weeks")
  expect_identical(vo_concordance(days, six$event, six$x, horizon = weeks), expected)
  expect_refusal(vo_concordance(days, six$event, six$x, horizon = 30), "difftime")
  expect_refusal(vo_concordance(six$time, six$event, six$x, horizon = weeks), "a number")
  skip_if_not_installed("survival")
  d <- transform(patients, time = as.difftime(20 * time, units = "weeks"))
  fit <- vo_prognosis(Surv(time, event) ~ age, d, models = "cox:clinical", repeats = 1,
                      horizons = as.difftime(c(5, 10), units = "weeks"))
  risks <- predict(fit, d, type = "risk", horizons = as.difftime(70, units = "days"))
  expect_identical(risks[, "70"], predict(fit, d)$risk_70 |> stats::setNames(rownames(d)))
})

test_that("a signature classifier takes the positive class", {
  fit <- vo_signature_classifier(X, patients$response, positive = "remission", seed = 0)
  expect_identical(predict(fit, X)$score,
                   predict(vo_signature_classifier(X, cohort$y, seed = 0), X)$score)
  expect_identical(fit$classes, c("stable", "remission"))
})

test_that("a container's batch column is looked at unasked", {
  cohort$clinical$batch <- c("A", "B")[1 + xor(cohort$y, 1:60 <= 8)]
  expect_message(study <- run(expression_set(cohort), "y"), "taken for the batch")
  expect_match(study$answer, "[Bb]atch")
})

test_that("reordering the rows of any named input changes no pairing", {
  skip_if_not_installed("survival")
  set.seed(7)
  named <- function(name) stats::setNames(patients[[name]], rownames(patients))
  folds <- stats::setNames(rep_len(1:5, 60), rownames(patients))
  study <- run(X, y ~ age, data = sheet, id = "sample")
  results <- function(mix) {
    rows <- function(x) if (is.null(dim(x))) x[mix()] else x[mix(), , drop = FALSE]
    by_name <- function(x) x[rownames(patients)]
    list(
      vo_auc(rows(named("y")), rows(X[1, ]))$estimate,
      vo_auc(y ~ rows(X[1, ]), data = rows(sheet), id = "sample", na.rm = TRUE)$estimate,
      vo_concordance(rows(named("time")), rows(named("event")), rows(X[1, ]),
                     strata = rows(named("stage")))$estimate,
      vo_fisher_scores(X[, mix()], rows(named("y"))),
      vo_leaderboard(rows(named("time")), rows(named("event")), rows(t(X[1:2, ])), subsamples = 2,
                     permutations = 2, communities = 2)$table$concordance,
      run(X, rows(named("y")), covariates = rows(patients["age"]))$comparison,
      coef(vo_prognosis(Surv(time, event) ~ age, rows(sheet), expression = X[1:3, mix()],
                        id = "sample", models = "cox:clinical", folds = rows(folds)),
           "cox:clinical"),
      by_name(predict(study, X[, mix()], data = rows(sheet), type = "response"))
    )
  }
  expected <- results(function() 1:60)
  for (round in 1:2) expect_equal(results(function() sample(60)), expected)
})

test_that("an event is read as it was given, and not as Surv() recodes it", {
  skip_if_not_installed("survival")
  set.seed(1)
  d <- data.frame(x = rnorm(80), event = rbinom(80, 1, 0.6))
  d$time <- rexp(80, exp(d$x))
  right <- vo_concordance(d$time, d$event, d$x)$estimate
  d$status <- 2 - d$event
  d$vital <- factor(ifelse(d$event == 1, "Deceased", "Living"))
  d$CNSR <- 1 - d$event
  d$three <- ifelse(d$event == 1, 2, 0:1)
  surv <- survival::Surv
  expect_equal(vo_concordance(Surv(time, status) ~ x, d, event_value = 1)$estimate, right)
  expect_equal(vo_concordance(Surv(time, vital) ~ x, d)$estimate, right)
  expect_equal(vo_concordance(survival::Surv(d$time, d$status), d$x, event_value = 1)$estimate,
               right)
  expect_refusal(vo_concordance(survival::Surv(d$time, d$CNSR), d$x), "event_value")
  expect_refusal(vo_concordance(surv(d$time, d$status), d$x, event_value = 1), "already")
  suppressWarnings({
    expect_refusal(vo_prognosis(Surv(time, three) ~ x, d), "`cause`")
    expect_refusal(vo_prognosis(surv(d$time, d$three), clinical = d["x"]), "third code")
  })
  # The wrapper sees another `d` than the one that was typed.
  score <- function(...) vo_concordance(...)
  sorted <- function(d) score(survival::Surv(d$time, d$three), d$x)
  expect_refusal(suppressWarnings(sorted(d[order(d$x), ])), "third code")
  d$states <- factor(c("none", "transplant", "death")[d$three + 1])
  expect_refusal(vo_auc_at(Surv(time, states) ~ x, d, horizon = 1, cause = "transplant"),
                 "censored")
  skip_if_not_installed("haven")
  d$titled <- haven::labelled(d$event + 1, label = "Status")
  expect_equal(vo_concordance(Surv(time, titled) ~ x, d)$estimate, right)
  d$labelled <- haven::labelled(1 - d$event, c(Dead = 0, Alive = 1))
  expect_equal(vo_concordance(Surv(time, labelled) ~ x, d)$estimate, right)
})

test_that("a sorted sheet is not paired with the matrix by position", {
  cohort <- make_cohort()
  sheet <- data.frame(sample = colnames(cohort$X), y = unname(cohort$y))[40:1, ]
  rownames(sheet) <- NULL
  expect_refusal(quick_study(cohort$X, sheet$y, data = sheet, id = "sample"), "different orders")
  colnames(cohort$X) <- sprintf("TCGA-AB-%d-01A", 1001:1040)
  sheet$sample <- sprintf("TCGA-AB-%d", 1040:1001)
  expect_refusal(quick_study(cohort$X, y ~ 1, data = sheet), "the samples' patients")
})

test_that("a column of patients gives the groups", {
  cohort <- make_cohort()
  sheet <- data.frame(y = cohort$y, patient_id = rep(1:34, length.out = 40),
                      row.names = colnames(cohort$X))
  expect_message(found <- quick_study(cohort$X, y ~ ., data = sheet), "'patient_id' stay together")
  stated <- quick_study(cohort$X, y ~ 1, data = sheet, groups = patient_id)
  expect_identical(found$folds, stated$folds)
  other <- make_cohort()$X[, 40:1] + matrix(rnorm(length(cohort$X)), nrow(cohort$X))
  colnames(other) <- paste0("V", 1:40)
  validated <- suppressMessages(
    quick_study(cohort$X, "y", data = sheet, validation = list(other, rep(0:1, 20)))
  )
  expect_match(validated$answer, "40 independent samples")
})

test_that("a lubridate period is no number of days", {
  period <- structure(numeric(6), day = 1:6, class = "Period")
  expect_refusal(vo_concordance(period, rep(1, 6), 6:1), "as.difftime")
})
