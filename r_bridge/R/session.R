# The Python that runs inside this R session, and the one way to call it.

session <- new.env(parent = emptyenv())

fail <- function(..., call = NULL) {
  stop(errorCondition(paste0(...), class = "validomics_error", call = call))
}

start_python <- function() {
  if (!reticulate::py_available()) {
    python <- chosen_python()
    if (is.null(python)) {
      fail("validomics needs its Python package. Run vo_setup() once; see ?vo_setup")
    }
    if (!nzchar(Sys.getenv("RETICULATE_PYTHON"))) reticulate::use_python(python, required = TRUE)
  }
  modules <- tryCatch(
    lapply(paste0("validomics", c("", ".bioc.session", ".from_r.host", ".from_r.calls")),
           reticulate::import, convert = FALSE),
    error = function(condition) {
      fail(
        "validomics did not load in this session's Python (", trimws(conditionMessage(condition)),
        "). Run vo_setup(), restart R, and use validomics before any other Python; ",
        "RETICULATE_PYTHON, if set, overrides the set-up"
      )
    }
  )
  require_same_version(reticulate::py_to_r(modules[[1]]$`__version__`))
  script <- reticulate::py_to_r(modules[[2]]$BRIDGE_SCRIPT)
  session$scripts <- dirname(script)
  session$wire <- new.env(parent = baseenv())
  sys.source(script, session$wire)
  session$wire$scripts$validomics <- topenv()
  modules[[3]]$start(.Call(C_callback_for, answer_python), packageVersion("reticulate") < "1.37")
  session$exchange <- reticulate::import("validomics.from_r.calls")$exchange
}

# Python calls Bioconductor and R learners through this; NULL tells it of an interrupt.
answer_python <- function(request) {
  tryCatch(session$wire$exchange(request), interrupt = function(condition) NULL)
}

require_same_version <- function(found) {
  ours <- getNamespaceVersion("validomics")[[1]]
  if (found != ours) {
    fail("the R package is version ", ours, " and the Python package ", found,
         ". Install both from one source: see ?vo_setup")
  }
}

# Call a function of validomics, or of its from_r/adapters.py. NULL leaves Python's default.
python <- function(.name, ..., .arguments = list()) {
  arguments <- c(list(...), .arguments)
  arguments <- arguments[!vapply(arguments, is.null, NA)]
  if (is.null(session$exchange)) start_python()
  # An R learner may itself call validomics.
  outer <- list(functions = session$functions, fits = session$fits)
  on.exit(list2env(outer, session))
  session$functions <- list()
  session$fits <- new.env(parent = emptyenv())
  nodes <- lapply(arguments, as_node)
  if (length(session$functions) + length(session$fits) > 0) {
    stream <- globalenv()$.Random.seed
    on.exit(restore_stream(stream), add = TRUE)
  }
  names(nodes) <- NULL
  header <- charToRaw(paste(c(.name, names(arguments)), collapse = " "))
  request <- session$wire$encode(c(list(header), nodes))
  reply <- session$wire$decode(session$exchange(request))
  if (reply[[1]][2] == 0) session$lent <- NULL
  # Before any handler of a warning can call Python again, which would end Python's loans.
  value <- from_node(reply[[2]])
  for (text in reply[-(1:2)]) warning(warningCondition(text, class = "validomics_warning"))
  switch(reply[[1]][1] + 1, value, fail(value, call = user_call()), interrupt())
}

# Call Python with all the arguments of the calling function, under the same names. `.data` holds
# those that have a row for each sample, and `...` any that need more than `setting_forms` does.
forward <- function(.name, .data, ...) {
  frame <- parent.frame()
  given <- c(.data, list(...))
  names <- setdiff(names(formals(sys.function(sys.parent()))), c(names(given), r_only))
  settings <- Filter(function(x) !is.name(x), mget(names, frame))
  for (name in intersect(names(settings), names(setting_forms))) {
    settings[name] <- list(setting_forms[[name]](settings[[name]]))
  }
  python(.name, .arguments = c(given, settings))
}

r_only <- c("...", "data", "id", "assay", "na.rm", "time", "event")

setting_forms <- list(
  annotation = function(x) annotation_node(x),
  checkpoint = function(x) file_path(x),
  compare = function(x) optional_list(x),
  horizons = unname,
  horizon = unname,
  method = function(x) as_method(x),
  models = function(x) choices(x, "models"),
  seed = function(x) draw_seed(x),
  selectors = function(x) choices(x, "selectors"),
  sizes = unname,
  threshold = unname,
  thresholds = function(x) optional_list(x)
)

call_method <- function(.result, .method, ...) {
  python("call_method", result = .result, method = .method, ...)
}

# The outermost call into this package, for an error to name.
user_call <- function() {
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), topenv())) return(sys.call(frame))
  }
}

interrupt <- function() {
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

draw_seed <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
}

file_path <- function(path) {
  if (is.character(path)) path.expand(path) else path
}
