# Surv objects. Surv() has coded the event by a rule of its own before we see it, so wherever the
# call is known, its arguments are read instead.

# The time and the event, which is in words where several events compete.
split_surv <- function(x, typed = NULL, evaluate = NULL, stated = NULL) {
  if (!attr(x, "type") %in% c("right", "mright")) {
    fail("only right-censored times can be used; this Surv object is of type ", attr(x, "type"))
  }
  states <- attr(x, "states")
  x <- unclass(x)
  time <- x[, 1]
  event <- x[, 2]
  if (!is.null(states)) event[] <- c("censored", states)[event + 1]
  typed <- surv_arguments(typed)
  if (!is.null(own <- evaluate_variable(typed$time, evaluate)) && inherits(own, "difftime")) {
    time <- stats::setNames(own, names(time))
  }
  if (length(own <- evaluate_variable(typed$event, evaluate)) != length(event)) {
    refuse_recoded(time, event, stated)
  } else if (outranks_surv(own, event, states, stated)) {
    event <- stats::setNames(own, names(event))
  }
  list(time = called(time, typed$time), event = called(event, typed$event))
}

surv_arguments <- function(typed) {
  if (!is.call(typed) || !deparse1(typed[[1]]) %in% c("Surv", "survival::Surv")) return(NULL)
  found <- as.list(match.call(survival::Surv, typed))
  list(time = found$time, event = c(found$event, found$time2)[[1]])
}

evaluate_variable <- function(typed, evaluate) if (!is.null(typed)) evaluate(typed)

# Surv() ignores labels, takes a factor's first level for censored, and makes a third code NA.
outranks_surv <- function(own, coded, states, stated) {
  if (length(states) > 1) return(FALSE)
  !is.null(stated) || is.object(own) || any(is.na(coded) & !is.na(own))
}

refuse_recoded <- function(time, event, stated) {
  if (is.numeric(event) && mean(is.na(event) & !is.na(time)) > 0.1) {
    fail("the status of ", sum(is.na(event)), " patients is missing, as Surv() makes it of a ",
         "third code. Give the time and the event as vectors, or write Surv(time, status == 2)")
  }
  if (is.numeric(event) && identical(as.character(stated), "1")) {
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
  stated <- lapply(which(...names() %in% c("event_value", "cause")), function(at) ...elt(at))
  outcome <- surv_argument("time", unlist(stated), parent.frame(), parent.frame(2))
  .default(time = outcome$time, event = outcome$event, ...)
}
