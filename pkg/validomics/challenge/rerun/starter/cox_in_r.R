# A Cox model of the clinical variables, by the survival package.

# A gap takes the training median. A gap or a new label takes the commonest training label.
fill <- function(clinical, training) {
  for (name in names(training)) {
    known <- training[[name]]
    if (is.numeric(known)) {
      clinical[[name]][is.na(clinical[[name]])] <- median(known, na.rm = TRUE)
    } else {
      labels <- names(sort(table(as.character(known)), decreasing = TRUE))
      clinical[[name]] <- factor(clinical[[name]], labels)
      clinical[[name]][is.na(clinical[[name]])] <- labels[1]
    }
  }
  clinical
}

train <- function(expression, clinical, copy_number, time, event) {
  outcome <- survival::Surv(time, event)
  list(fit = survival::coxph(outcome ~ ., fill(clinical, clinical)), training = clinical)
}

predict <- function(model, expression, clinical, copy_number) {
  stats::predict(model$fit, fill(clinical, model$training))
}
