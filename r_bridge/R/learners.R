#' Your own model, inside the honest loop
#'
#' `vo_learner()` makes a model for `models` in [vo_study()], [vo_prognosis()] and
#' [vo_learning_curve()]. It is fitted afresh on every training set, with the folds of the built-in
#' models, so [vo_compare()] is paired. Do all tuning and gene selection inside `fit`.
#'
#' [set.seed()] governs any randomness. The final model predicts like any other and is kept by
#' [saveRDS()], though not by [vo_save()]. With an R function, a run uses one thread.
#'
#' @section A selector:
#' A named list in `selectors` may hold a `function(x, y)` that returns a score for each column of
#' `x`, higher being better.
#'
#' @param fit `function(x, y)`, which returns a model. `x` is a matrix without gaps that has
#'   **samples in rows**: the genes, normalised within the training set, and then the coded clinical
#'   variables, whose names are in `attr(x, "covariates")`. `y` is 0 and 1, a factor of classes,
#'   numbers, or a `Surv` object. With covariates, a study also fits its first model to them alone.
#' @param predict `function(model, x)`, which returns for each row of `x`: the probability or the
#'   log odds of the positive class; a row of each class's probabilities; the predicted number; or
#'   a risk, which is higher for an earlier event.
#' @param features In a prognosis, what `x` holds, as in `"clinical+top_genes"`.
#' @param fitted In a prognosis, `function(model)` for the training patients' risks, from which
#'   absolute risks are made; by default `predict` gives them. Give a forest's out-of-bag risks.
#' @return A learner, to be named in a list.
#' @examples
#' cohort <- vo_load_gse1992()
#' genes <- cohort$expression[1:200, ]
#'
#' lasso <- vo_learner(
#'   fit = function(x, y) glmnet::glmnet(x, y, family = "binomial", lambda = 0.05),
#'   predict = function(model, x) predict(model, x)
#' )
#' forest <- vo_learner(
#'   fit = function(x, y) ranger::ranger(x = x, y = factor(y), probability = TRUE, num.trees = 100),
#'   predict = function(model, x) predict(model, x)$predictions[, "1"]
#' )
#' if (requireNamespace("glmnet", quietly = TRUE) && requireNamespace("ranger", quietly = TRUE)) {
#'   study <- vo_study(genes, er ~ 1, data = cohort$samples, repeats = 1,
#'                     models = list(glmnet = lasso, ranger = forest, "blend"))
#'   print(vo_compare(study, "glmnet", "ranger"))
#' }
#'
#' correlation <- function(x, y) abs(cor(x, y))
#' vo_study(genes, er ~ 1, data = cohort$samples, selectors = list(correlation = correlation),
#'          classifiers = "dlda", repeats = 1, bootstraps = 0)
#' @export
vo_learner <- function(fit, predict, features = NULL, fitted = NULL) {
  if (!is.function(fit) || !is.function(predict) || !(is.null(fitted) || is.function(fitted))) {
    fail("fit must be a function(x, y), predict a function(model, x), and fitted a function(model)")
  }
  structure(list(fit = fit, predict = predict, features = features, fitted = fitted),
            class = "vo_learner")
}

#' @export
print.vo_learner <- function(x, ...) {
  writeLines("A learner written in R, for `models`.")
  invisible(x)
}

# Built-in models or selectors by name, and R's own under the names that they were given.
choices <- function(x, what) {
  if (inherits(x, "vo_learner") || is.function(x)) x <- list(mine = x)
  if (!is.list(x) && is.null(names(x))) return(optional_list(x))
  x <- as.list(x)
  unnamed <- if (is.null(names(x))) rep(TRUE, length(x)) else !nzchar(names(x))
  if (!all(vapply(x[unnamed], is.character, NA))) {
    fail("name each of your own ", what, ", as in list(mine = ...)")
  }
  if (all(unnamed)) return(list_node(x))
  names(x)[unnamed] <- unlist(x[unnamed])
  if (what == "selectors") lapply(x, as_selector) else x
}

as_selector <- function(x) if (is.function(x)) structure(list(x), class = "vo_selector") else x

# Python knows a function by its number, for as long as the call lasts.
function_node <- function(x) {
  key <- length(session$functions) + 1L
  session$functions[[key]] <- x
  if (inherits(x, "vo_learner")) node("learner", key, x$features) else node("selector", key)
}

keep_fits <- function(keys) {
  rm(list = setdiff(names(session$fits), keys), envir = session$fits)
  session$fits
}

# from_r/learners.py calls fit_splits(), predict_kept() and score_folds().

fit_splits <- function(key, name, splits) {
  learner <- session$functions[[key]]
  keep_fits(splits[[1]]$in_use)
  replies <- vector("list", length(splits))
  for (k in seq_along(splits)) {
    if (!is.null((split <- splits[[k]])$ticket)) {
      values <- read_loan(split$ticket)
      inputs <- list(names = c(split$genes, split$covariates), covariates = split$covariates)
      who <- paste0("the model '", name, "'", if (length(split$genes) == 0) {
        paste0(", on ", toString(split$covariates, 60), " without genes,")
      })
    }
    replies[[k]] <- with_seed(split$seed, fit_split(learner, split, values, inputs, who))
  }
  replies
}

fit_split <- function(learner, split, values, inputs, who) {
  x <- as_design(values[split$cases, , drop = FALSE], inputs)
  y <- if (split$kind == "survival") survival::Surv(split$y[[1]], split$y[[2]]) else split$y
  model <- blaming(paste(who, "failed to fit in", split$label), learner$fit(x, y))
  kept <- list(model = model, predict = learner$predict, inputs = inputs, who = who,
               levels = levels(y), seed = split$seed, package = predict_package(model))
  session$fits[[split$key]] <- kept
  where <- paste("in", split$label)
  test <- predictions(kept, as_design(values[split$test, , drop = FALSE], inputs), where)
  if (split$kind == "survival" && !is.null(learner$fitted)) {
    kept$predict <- function(model, x) learner$fitted(model)
  }
  # The training samples' scores give a baseline hazard, or tell probabilities from log odds.
  wanted <- split$kind == "survival" || (split$kind == "binary" && all(test >= 0 & test <= 1))
  list(test, if (wanted) predictions(kept, x, where))
}

as_design <- function(x, inputs) {
  dimnames(x) <- list(NULL, inputs$names)
  attr(x, "covariates") <- inputs$covariates
  x
}

# A new session must load it before predict() finds the model's method.
predict_package <- function(model) {
  for (class in class(model)) {
    method <- utils::getS3method("predict", class, optional = TRUE)
    if (!is.null(method) && isNamespace(environment(method))) {
      return(environmentName(environment(method)))
    }
  }
}

predict_kept <- function(key, ticket) {
  kept <- session$fits[[key]]
  if (is.null(kept)) stop("this model was written in R, and only saveRDS() keeps it")
  for (package in kept$package) loadNamespace(package)
  x <- as_design(read_loan(ticket), kept$inputs)
  with_seed(kept$seed, predictions(kept, x, "for new samples"))
}

predictions <- function(kept, x, where) {
  given <- blaming(paste(kept$who, "failed to predict", where), kept$predict(kept$model, x))
  refuse <- function(...) stop(kept$who, " must predict ", ..., ", and did not ", where)
  if (is.data.frame(given) || inherits(given, "Matrix")) given <- as.matrix(given)
  width <- max(length(kept$levels), 1)
  if (!is.numeric(given) || length(given) != width * nrow(x)) {
    refuse(if (width > 1) "a row of probabilities" else "one number", " for each row of x")
  }
  if (!all(is.finite(given))) refuse("no missing or infinite value")
  if (width == 1) as.double(given) else by_class(given, kept$levels, refuse)
}

# Columns go by name where they have names. One sample's row may have dropped to a vector.
by_class <- function(given, classes, refuse) {
  if (is.null(dim(given))) given <- t(given)
  columns <- if (is.null(colnames(given))) seq_along(classes) else match(classes, colnames(given))
  if (ncol(given) != length(classes) || anyNA(columns) || any(given < 0 | given > 1)) {
    refuse("probabilities in a column for each of ", toString(classes))
  }
  matrix(as.double(given), ncol = length(classes))[, columns, drop = FALSE]
}

score_folds <- function(key, ticket, genes, y, copies, seed, label) {
  selector <- session$functions[[key]][[1]]
  values <- read_loan(ticket)
  colnames(values) <- genes
  with_seed(seed, matrix(ncol = ncol(copies), apply(copies, 2, function(times) {
    rows <- rep(seq_along(times), times)
    scores <- blaming(paste("the selector failed in", label),
                      selector(values[rows, , drop = FALSE], y[rows]))
    if (!is.numeric(scores) || length(scores) != ncol(values)) {
      stop("a selector must return a score for each column of x, and did not in ", label)
    }
    # As from sort(), which would give each gene another's score.
    if (!is.null(names(scores)) && setequal(names(scores), genes) && !anyDuplicated(genes)) {
      scores <- scores[genes]
    }
    as.double(scores)
  })))
}

blaming <- function(who, code) {
  tryCatch(code, error = function(condition) stop(who, ": ", conditionMessage(condition)))
}

with_seed <- function(seed, code) {
  set.seed(seed)
  code
}

# The user's stream of random numbers goes on as if no learner had drawn from it. This must wait
# until reticulate has returned, as it writes the generator's state back.
restore_stream <- function(state) {
  home <- globalenv()
  home$.Random.seed <- state
  if (is.null(state)) rm(".Random.seed", envir = home)
}
