# Time cv.glmnet and glmnet on one problem that bench_penalized.py wrote: FOLDER FAMILY L1_RATIO.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
fold <- numbers("fold")
x <- matrix(numbers("x"), length(fold))
y <- drop(matrix(numbers("y"), length(fold)))
if (arguments[2] == "cox") colnames(y) <- c("time", "status")
seconds <- function(call) sum(system.time(call)[1:2])
ratio <- as.numeric(arguments[3])
invisible(glmnet(x[, 1:5], y, arguments[2]))
single <- seconds(path <- glmnet(x, y, arguments[2], alpha = ratio))
whole <- seconds(cv.glmnet(x, y, family = arguments[2], alpha = ratio, foldid = fold + 1))
cat(whole, single, length(path$lambda))
