# Runs in the sandbox: calls an R entry. process.py describes the exchange.
local({
  arguments <- commandArgs(trailingOnly = TRUE)
  job <- arguments[1]
  bridge <- new.env()
  sys.source(file.path(job, "bridge.R"), bridge)

  read <- function(name) {
    input <- file(file.path(job, name), "rb")
    on.exit(close(input))
    parts <- bridge$read_value(input)
    for (name in c("expression", "copy_number", "clinical")) {
      table <- parts[[name]]
      if (is.null(table)) next
      if (is.character(table)) {
        columns <- lapply(table, function(gene) readBin(input, "double", parts$count))
        table <- list2DF(setNames(columns, table))
      }
      rownames(table) <- parts$ids
      parts[[name]] <- table
    }
    parts
  }

  reply <- file(file.path("/dev/fd", arguments[3]), "wb", raw = TRUE)
  send <- function(value = charToRaw(".")) {
    writeBin(value, reply)
    flush(reply)
  }

  set.seed(as.integer(arguments[4]))
  known <- read("training")
  send()
  # Apart from the global environment, so that the entry's `predict` hides no package's.
  entry <- new.env(parent = globalenv())
  eval(parse(text = readLines(arguments[2], warn = FALSE), keep.source = FALSE), entry)
  find <- function(name) {
    for (place in c(entry, globalenv())) if (is.function(place[[name]])) return(place[[name]])
    stop(arguments[2], " defines no function ", name, call. = FALSE)
  }
  train <- find("train")
  predict <- find("predict")
  send()
  model <- train(known$expression, known$clinical, known$copy_number, known$time, known$event)
  send()
  readLines(file("stdin"))
  new <- read("scored")
  risk <- predict(model, new$expression, new$clinical, new$copy_number)
  send()
  if (is.data.frame(risk)) risk <- as.matrix(risk)
  if (!(is.numeric(risk) || is.logical(risk)) || NCOL(risk) != 1) {
    stop("predict returned a ", class(risk)[1], " with ", NCOL(risk), " column(s)", call. = FALSE)
  }
  send(as.double(risk))
  send()
})
