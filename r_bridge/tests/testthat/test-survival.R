cohort <- make_cohort(60)
patients <- cohort$clinical
risks <- t(cohort$X[1:4, ])

test_that("predictions may be a matrix, a data frame or a list in any order", {
  run <- function(x) vo_leaderboard(patients$time, patients$event, x, seed = 1)$table
  expected <- run(risks)
  expect_identical(run(as.data.frame(risks)), expected)
  listed <- list(g1 = risks[, 1], g2 = rev(risks[, 2]), g3 = risks[, 3], g4 = risks[, 4])
  expect_identical(run(listed), expected)
  expect_identical(expected["g2", "concordance"],
                   vo_concordance(patients$time, patients$event, risks[, 2])$estimate)
})

test_that("a saved leaderboard draws every figure and writes its report", {
  skip_if_not_installed("survival")
  manifest <- data.frame(team = c("a", "a", "b", "b"), date = as.Date("2012-07-01") + 10 * 1:4,
                         row.names = colnames(risks))
  board <- through_a_file(vo_leaderboard(
    survival::Surv(patients$time, patients$event), risks, manifest = manifest,
    test_sets = ordered(rep(c("early", "late"), 30)), subgroups = patients[c("age", "stage")],
    cut_points = list(age = 60), second_endpoint = survival::Surv(patients$age, patients$event)
  ))
  expect_identical(board$table$date, manifest[rownames(board$table), "date"])
  expect_equal(unname(confint(board)), unname(as.matrix(board$table[c("ci_low", "ci_high")])))
  for (which in c("scores", "null", "ranks", "communities", "sets", "history", "subgroups")) {
    expect_gt(length(expect_silent(drawn_text(plot(board, which)))), 3)
  }
  expect_true(file.exists(vo_write_report(board, tempfile())))
})

test_that("a prognosis takes columns' names or values", {
  skip_if_not_installed("survival")
  other <- make_cohort(30, seed = 2, prefix = "v")
  run <- function(...) {
    vo_prognosis(..., models = c("cox:clinical", "cox:clinical+genes"), repeats = 1, seed = 0)
  }
  by_value <- through_a_file(run(
    survival::Surv(patients$time, patients$event), cohort$X, patients[c("age", "stage")],
    validation = list(survival::Surv(other$clinical$time, other$clinical$event),
                      expression = other$X, clinical = other$clinical[c("age", "stage")])
  ))
  expect_s3_class(by_value$validation_added_value, "htest")
  edges <- as.matrix(by_value$table[c("ci_low", "ci_high")])
  expect_equal(confint(by_value, TRUE), edges, ignore_attr = TRUE)
  expect_identical(confint(by_value), confint(by_value, "cox:clinical+genes"))
  expect_equal(c(confint(by_value)), c(confint(vo_estimate(by_value))))
  expect_match(names(coef(by_value, "cox:clinical")), "^(age|stage=)")
  loaded <- vo_load_study(vo_save(by_value, tempfile()))
  expect_identical(predict(loaded, other$X, other$clinical),
                   predict(by_value, other$X, other$clinical))
  expect_true("cox:clinical" %in% drawn_text(plot(by_value, "survival")))
  expect_true(file.exists(vo_write_report(by_value, tempfile())))
  by_name <- run("time", "event", expression_set(cohort), c("age", "stage"),
                 validation = expression_set(other))
  expect_identical(by_name$table, by_value$table)
})

test_that("a seed's attractor is counted from 1", {
  scan <- vo_scan_attractors(cohort$X, c("g1", "g50"))
  expect_identical(scan$attractors[[scan$seeds[["g50"]]]]$association,
                   vo_find_attractor(cohort$X, "g50")$association)
})

test_that("a leaderboard finds its patients by a column, and its intervals at any level", {
  set.seed(1)
  time <- stats::setNames(rexp(40), paste0("p", 1:40))
  event <- time < 1
  risks <- data.frame(who = names(time), a = rnorm(40) - time, b = rnorm(40), row.names = NULL)
  board <- vo_leaderboard(time, event, risks[40:1, ], id = "who")
  alone <- vo_concordance(time, event, risks$a)
  expect_identical(confint(board, level = 0.8)["a", ], confint(alone, level = 0.8)[1, ])
})
