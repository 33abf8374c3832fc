# Run by bench_r.py, with a folder that holds the installed package and the inputs, and then the
# study's settings. Prints a line for each comparison. Where R has no peer, bench_r.py adds Python's
# time to the line.

arguments <- commandArgs(TRUE)
folder <- arguments[1]
library(validomics, lib.loc = folder)
set.seed(1)

# The rule of timing.py.
best_time <- function(call, budget) {
  times <- numeric()
  while (sum(times) < budget || (length(times) < 3 && min(times) < 2 * budget)) {
    start <- Sys.time()
    call()
    times <- c(times, as.double(Sys.time()) - as.double(start))
  }
  min(times)
}

print_line <- function(...) writeLines(paste(..., sep = "\t"))

label <- function(size) {
  paste(format(size, big.mark = ",", scientific = FALSE, trim = TRUE), collapse = " \u00d7 ")
}

# `warm_up` lets the peer load its packages. A slow peer needs that only once, on its small input.
compare <- function(feature, size, ours, peer, theirs, target = 2, warm_up = TRUE) {
  ours()
  if (warm_up) theirs()
  print_line(feature, label(size), best_time(ours, 0.25), peer, best_time(theirs, 0.25), target)
}

named_matrix <- function(values, genes, samples) {
  matrix(values, genes, samples, dimnames = list(paste0("g", 1:genes), paste0("s", 1:samples)))
}

random_matrix <- function(genes, samples) named_matrix(rnorm(genes * samples, 8), genes, samples)

random_outcome <- function(risk) {
  survival::Surv(ceiling(3000 * rexp(length(risk), exp(risk))), rbinom(length(risk), 1, 0.6))
}

harrell <- function(outcome, risk, ...) survival::concordancefit(outcome, risk, reverse = TRUE, ...)

# Each column's C less the first's, and the SE of that difference.
paired_by_survival <- function(outcome, risks) {
  fits <- apply(risks, 2, harrell, outcome = outcome, influence = 1, simplify = FALSE)
  vapply(fits, function(fit) {
    c(fit$concordance - fits[[1]]$concordance, sqrt(sum((fit$dfbeta - fits[[1]]$dfbeta)^2)))
  }, numeric(2))
}

X <- random_matrix(22283, 230)
class <- factor(rep_len(0:1, 230))
compare("Fisher scores", dim(X), function() vo_fisher_scores(X, class),
        "genefilter::rowttests", function() genefilter::rowttests(X, class))

for (n in c(1981, 1e6)) {
  small <- n < 1e4
  risk <- rnorm(n)
  rival <- risk + rnorm(n)
  outcome <- random_outcome(risk)
  compare("C with SE", n, function() vo_concordance(outcome, risk), "survival::concordancefit",
          function() harrell(outcome, risk), if (small) 2 else 4, small)
  compare("paired comparison of C", n, function() vo_compare_concordance(outcome, risk, rival),
          "survival::concordancefit", function() paired_by_survival(outcome, cbind(risk, rival)),
          2, small)

  y <- rbinom(n, 1, plogis(risk))
  roc <- function(score) pROC::roc(y, score, levels = 0:1, direction = "<")
  compare("AUC with SE", n, function() vo_auc(y, risk), "pROC",
          function() pROC::var(roc(risk)), if (small) 2 else 4, small)
  compare("paired AUC test", n, function() vo_compare_auc(y, risk, rival), "pROC",
          function() pROC::roc.test(roc(risk), roc(rival), method = "delong"), 2, small)

  other <- rbinom(n, 1, plogis(4 * y - 2))
  compare("kappa", n, function() vo_cohen_kappa(y, other), "tabulate and psych",
          function() psych::cohen.kappa(matrix(tabulate(2L * y + other + 1L, 4), 2)))
}

universe <- paste0("GENE", 1:20000)
random_lists <- function(sizes) {
  stats::setNames(lapply(sizes, sample, x = universe), paste0("list", seq_along(sizes)))
}
kegga <- function(genes, sets) {
  links <- data.frame(unlist(sets, use.names = FALSE), rep(names(sets), lengths(sets)))
  limma::kegga(genes, universe, gene.pathway = links,
               pathway.names = cbind(names(sets), names(sets)))
}
# Kappa between every two lists, without its SE.
all_kappas <- function(lists, items) {
  chosen <- Matrix::sparseMatrix(match(unlist(lists), items), rep(seq_along(lists), lengths(lists)),
                                 x = 1 / sqrt(length(items)))
  share <- lengths(lists) / length(items)
  chance <- outer(share, share)
  2 * (as.matrix(Matrix::crossprod(chosen)) - chance) / (outer(share, share, `+`) - 2 * chance)
}
for (size in list(c(genes = 20, sets = 50, lists = 4), c(genes = 300, sets = 5000, lists = 10))) {
  sets <- random_lists(sample(10:200, size[["sets"]], replace = TRUE))
  lists <- random_lists(rep(size[["genes"]], size[["lists"]]))
  about <- paste(size[["genes"]], "genes,", label(length(sets)), "sets")
  compare("enrichment", about, function() vo_enrich(lists[[1]], sets, universe),
          "limma::kegga", function() kegga(lists[[1]], sets))
  by_limma <- function() {
    top <- lapply(lists, function(genes) {
      rownames(limma::topKEGG(kegga(genes, sets), number = length(genes)))
    })
    list(all_kappas(lists, universe), all_kappas(top, names(sets)))
  }
  compare("congruence", paste(length(lists), "lists of", about),
          function() vo_congruence(lists, sets, universe), "limma::kegga and Matrix", by_limma,
          warm_up = length(sets) < 100)
}

# Paired contrasts, 10 subsamples and 100 random predictions.
board_by_survival <- function(outcome, risks) {
  score <- function(outcome, risks) {
    apply(risks, 2, function(risk) harrell(outcome, risk, std.err = FALSE)$concordance)
  }
  n <- nrow(risks)
  subsamples <- replicate(10, sample(n, 0.8 * n), simplify = FALSE)
  list(paired_by_survival(outcome, risks), score(outcome, matrix(runif(100 * n), n)),
       lapply(subsamples, function(i) rank(score(outcome[i], risks[i, ]))))
}
for (size in list(c(30, 184), c(100, 1981))) {
  risk <- rnorm(size[2])
  outcome <- random_outcome(risk)
  risks <- risk + t(random_matrix(size[1], size[2]))
  ours <- function() {
    vo_leaderboard(outcome, risks, subsamples = 10, permutations = 100, communities = 0, n_jobs = 1)
  }
  compare("leaderboard", paste(size[1], "models \u00d7", label(size[2])), ours,
          "script on survival", function() board_by_survival(outcome, risks),
          warm_up = size[1] < 100)
}

# R is given its penalty, whereas we choose ours in each fold.
added_value_by_coxph <- function(outcome, genes, clinical) {
  fold <- sample(rep_len(1:5, nrow(genes)))
  both <- cbind(clinical, genes)
  for (k in 1:5) {
    i <- fold != k
    fits <- list(
      survival::coxph(outcome[i] ~ clinical[i, ]),
      survival::coxph(outcome[i] ~ clinical[i, ] + survival::ridge(genes[i, ], theta = 1000))
    )
    for (beta in lapply(fits, coef)) harrell(outcome[!i], drop(both[!i, seq_along(beta)] %*% beta))
  }
}
for (size in list(c(100, 150), c(300, 1000))) {
  X <- random_matrix(size[1], size[2])
  clinical <- t(random_matrix(10, size[2]))
  colnames(clinical) <- letters[1:10]
  outcome <- random_outcome(X[1, ] - clinical[, 1])
  ours <- function() vo_prognosis(outcome, X, clinical, models = list(), repeats = 1, n_jobs = 1)
  compare("added value of genes", paste0(label(rev(size)), ", 5 folds"), ours,
          "coxph, penalty given", function() added_value_by_coxph(outcome, t(X), clinical),
          warm_up = size[1] < 300)
}

# Neither side pays for parsing the CDF: affy has it ready-made, and ours is in the cache.
suppressMessages(library(affy))
for (size in list(c(3, 500), c(6, 4000))) {
  arrays <- vo_simulate_arrays(file.path(folder, size[1]), size[1], size[2], seed = 0)
  files <- unlist(arrays$cel_files)
  layout <- makecdfenv::make.cdf.env(basename(arrays$cdf), dirname(arrays$cdf), verbose = FALSE)
  by_affy <- function() {
    batch <- ReadAffy(filenames = files, cdfname = "layout")
    utils::capture.output(mas5(batch, verbose = FALSE), mas5calls(batch, verbose = FALSE))
  }
  compare("MAS5, calls and QC", paste(size[1], "arrays \u00d7", label(length(layout)), "sets"),
          function() vo_mas5(files, arrays$cdf, n_jobs = 1), "affy", by_affy,
          warm_up = size[1] < 6)
}

for (size in list(c(2000, 24), c(25000, 50))) {
  X <- random_matrix(size[1], size[2]) / 3 + rnorm(size[1], 5, 2)
  group <- factor(seq_len(size[2]) %% 2)
  batch <- factor((seq_len(size[2]) - 1) %/% 10)
  by_limma <- function() {
    limma::removeBatchEffect(limma::normalizeCyclicLoess(X), batch, design = model.matrix(~group))
  }
  compare("snm", rev(size), function() vo_snm(X, group, batch),
          "limma cyclic loess + removeBatchEffect", by_limma, warm_up = size[2] < 50)
}

read_cohort <- function(name) {
  read <- function(part) {
    path <- file.path(folder, paste0(name, part))
    readBin(path, "double", file.size(path) / 8)
  }
  y <- read("y")
  X <- read("X")
  list(X = named_matrix(X, length(X) / length(y), length(y)), y = y)
}
settings <- utils::read.table(text = arguments[-1], sep = "=")
settings <- as.list(stats::setNames(settings[[2]], settings[[1]]))
for (name in c("small", "large")) {
  cohort <- read_cohort(name)
  fit <- function() study <<- do.call(vo_study, c(alist(cohort$X, cohort$y), settings))
  print_line("study", name, best_time(fit, 2))
  print_line("predict", name, best_time(function() vo_predict(study$model, cohort$X), 0.25))
  curve <- function() vo_learning_curve(cohort$X, cohort$y, subsamples = 2, seed = 0, n_jobs = 1)
  if (name == "small") curve()
  print_line("learning curve", name, best_time(curve, 0.5))
}
