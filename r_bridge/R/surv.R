# Surv objects. Surv() has coded the event by a rule of its own before we see it, so wherever the
# call is known, its arguments are read instead.

# The time and the event, which is in words where several events compete.
split_surv <- function(x, typed = NULL, evaluate = NULL, stated = NULL) {
  if (!attr(x, "type") %in% c("right", "mright")) {
    fail("only right-censored times can be used; this Surv object is of type ", attr(x, "type"))
  }
  states <- state_labels(x, stated)
  x <- unclass(x)
  time <- x[, 1]
  event <- x[, 2]
  typed <- surv_arguments(typed)
  own <- lapply(typed, function(part) if (!is.null(part)) evaluate(part))
  if (inherits(own$time, "difftime") && is_same(own$time, time)) {
    time <- stats::setNames(own$time, names(time))
  }
  if (!is.null(states)) {
    event[] <- states[event + 1]
  } else if (codes_as(own$event, event)) {
    if (outranks_surv(own$event, event, stated)) event <- stats::setNames(own$event, names(event))
  } else if (!is.call(typed$event) || !is.null(name_of(typed$event))) {
    refuse_recoded(time, event, stated)
  }
  list(time = called(time, typed$time), event = called(event, typed$event))
}

# Surv() takes a factor's first level for censored. So does Python, unless its word says otherwise.
state_labels <- function(x, stated) {
  if (is.null(attr(x, "states"))) return(NULL)
  first <- c(attr(x, "inputAttributes")$event$levels, "censored")[1]
  c(if (first %in% stated) first else paste0("0:", first), attr(x, "states"))
}

surv_arguments <- function(typed) {
  if (!is.call(typed) || !deparse1(typed[[1]]) %in% c("Surv", "survival::Surv")) return(NULL)
  found <- as.list(match.call(survival::Surv, typed))
  list(time = found$time, event = c(found$event, found$time2)[[1]])
}

is_same <- function(a, b) identical(as.double(unclass(a)), as.double(b))

# A variable that was read again may be another of the same name.
codes_as <- function(own, coded) {
  if (length(own) != length(coded) || !(is.numeric(own) || is.logical(own))) return(FALSE)
  is_same(suppressWarnings(survival::Surv(seq_along(own), as.double(unclass(own))))[, 2], coded)
}

# Surv() ignores haven's labels, and makes a third code NA.
outranks_surv <- function(own, coded, stated) {
  !is.null(stated) || !is.null(attr(own, "labels")) || any(is.na(coded) & !is.na(own))
}

refuse_recoded <- function(time, event, stated) {
  if (mean(is.na(event) & !is.na(time)) > 0.1) {
    fail("the status of ", sum(is.na(event)), " patients is missing, which Surv() may have made ",
         "of a third code. Give the time and the event as vectors, or write ",
         "Surv(time, status == 2)")
  }
  if (identical(as.character(stated), "1")) {
    fail("this Surv object has coded its events already, so `event_value` cannot apply. Leave it ",
         "out, or give the time and the event as vectors")
  }
}

# The Surv object in the argument `name` of the calling function. Only what was typed as a plain
# variable or column is evaluated again.
surv_argument <- function(name, stated = NULL, frame = parent.frame(), caller = parent.frame(2)) {
  force(caller)
  evaluate <- function(typed) {
    if (!is.null(name_of(typed))) tryCatch(eval(typed, caller), error = function(condition) NULL)
  }
  split_surv(frame[[name]], do.call(substitute, list(as.name(name), frame)), evaluate, stated)
}

# Call `default` with the calling method's Surv object in place of its first two arguments.
with_surv <- function(.default, ...) {
  places <- which(...names() %in% c("event_value", "cause", "censored"))
  stated <- lapply(places, function(at) ...elt(at))
  outcome <- surv_argument("time", unlist(stated), parent.frame(), parent.frame(2))
  .default(time = outcome$time, event = outcome$event, ...)
}
