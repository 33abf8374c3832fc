# Run by bench_r.py, with a folder that holds the installed package and a cohort, and then the
# study's settings. Prints a line for each comparison, and last the study's time.

arguments <- commandArgs(TRUE)
library(validomics, lib.loc = arguments[1])
set.seed(1)

# The rule of timing.py.
best_time <- function(call, budget = 1) {
  times <- numeric()
  while (sum(times) < budget || (length(times) < 3 && min(times) < 2 * budget)) {
    start <- Sys.time()
    call()
    times <- c(times, as.double(Sys.time()) - as.double(start))
  }
  min(times)
}

compare <- function(feature, size, ours, peer, theirs, target = 2) {
  ours()
  theirs()
  size <- paste(format(size, big.mark = ",", scientific = FALSE, trim = TRUE), collapse = " \u00d7 ")
  cat(feature, size, best_time(ours), peer, best_time(theirs), paste0(target, "\n"), sep = "\t")
}

named_matrix <- function(values, genes, samples) {
  matrix(values, genes, samples, dimnames = list(paste0("g", 1:genes), paste0("s", 1:samples)))
}

X <- named_matrix(rnorm(22283 * 230, 8), 22283, 230)
class <- factor(rep_len(0:1, 230))
compare("Fisher scores", dim(X), function() vo_fisher_scores(X, class),
        "genefilter::rowttests", function() genefilter::rowttests(X, class))

for (n in c(1981, 1e6)) {
  risk <- rnorm(n)
  outcome <- survival::Surv(ceiling(3000 * rexp(n, exp(risk))), rbinom(n, 1, 0.6))
  compare("C with SE", n, function() vo_concordance(outcome, risk), "survival::concordancefit",
          function() survival::concordancefit(outcome, risk, reverse = TRUE), if (n > 1e4) 4 else 2)

  y <- rbinom(n, 1, plogis(risk))
  compare("AUC with SE", n, function() vo_auc(y, risk), "pROC",
          function() pROC::var(pROC::roc(y, risk, levels = 0:1, direction = "<")),
          if (n > 1e4) 4 else 2)
}

read_doubles <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- read_doubles("y")
X <- read_doubles("X")
X <- named_matrix(X, length(X) / length(y), length(y))
settings <- utils::read.table(text = arguments[-1], sep = "=")
settings <- as.list(stats::setNames(settings[[2]], settings[[1]]))
cat(best_time(function() do.call(vo_study, c(alist(X, y), settings)), budget = 10), "\n")
