# cv.glmnet's held-out scores, at lambda.min, for the splits that choose_default.py wrote.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  matrix(readBin(path, "double", file.size(path) / 8), as.integer(arguments[3]))
}
x <- numbers("x")
y <- numbers("y")
if (arguments[2] == "cox") {
  y[, 1] <- y[, 1] + 1
  colnames(y) <- c("time", "status")
}
set.seed(1)
scores <- apply(numbers("held_out") > 0, 2, simplify = FALSE, function(test) {
  tune <- function(...) suppressWarnings(cv.glmnet(x[!test, ], y[!test, ], family = arguments[2], ...))
  # The top of the path takes a fraction of the time, and nearly always holds the minimum.
  fit <- tune(nlambda = 50, lambda.min.ratio = 0.1)
  if (fit$lambda.min < 1.3 * min(fit$lambda)) fit <- tune()
  c(predict(fit, x[test, ], s = "lambda.min"))
})
writeBin(unlist(scores), file.path(arguments[1], "scores"))
