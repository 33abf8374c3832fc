#' Plot a result
#'
#' Figures are drawn as vector graphics in the current figure region, so `par(mfrow = )` and every
#' device work. They are those of the reports.
#'
#' @param x A result.
#' @param which The figure; by default the first.
#'   * A study: `"models"`, `"information"`, `"sizes"`, `"roc"`, `"variance"`, `"calibration"` or
#'     `"permutation"`.
#'   * A leaderboard: `"scores"`, `"null"`, `"ranks"`, `"communities"`, `"sets"`, `"history"` or
#'     `"subgroups"`.
#'   * A prognosis: `"models"` or `"survival"`.
#'   * Congruence: `"kappa"` or `"stability"`.
#' @param ... `top`, the number of rows to show, for enrichment and for stability.
#' @return `x`, invisibly.
#' @examples
#' sets <- list(first = paste0("G", 1:5), second = paste0("G", 6:12))
#' plot(vo_enrich(c("G1", "G2", "G3", "G6"), sets, universe = paste0("G", 1:20)))
#' @name vo_plot
NULL

#' @rdname vo_plot
#' @export
plot.vo_study <- function(x, which = "models", ...) draw(x, "plot", which = which, ...)

#' @rdname vo_plot
#' @export
plot.vo_leaderboard <- function(x, which = "scores", ...) draw(x, "plot", kind = which, ...)

#' @rdname vo_plot
#' @export
plot.vo_prognosis <- function(x, which = c("models", "survival"), ...) {
  draw(x, c(models = "plot", survival = "plot_survival")[[match.arg(which)]], ...)
}

#' @rdname vo_plot
#' @export
plot.vo_congruence <- function(x, which = c("kappa", "stability"), ...) {
  draw(x, c(kappa = "plot", stability = "plot_stability")[[match.arg(which)]], ...)
}

#' @rdname vo_plot
#' @export
plot.vo_learning_curve <- function(x, ...) draw(x, "plot", ...)

#' @rdname vo_plot
#' @export
plot.vo_mas5 <- function(x, ...) draw(x, "plot", ...)

#' @rdname vo_plot
#' @export
plot.vo_enrichment <- function(x, ...) draw(x, "plot", ...)

#' @export
plot.vo_result <- function(x, ...) fail("a result of class ", class(x)[1], " has no figure")

draw <- function(.result, .method, ...) {
  before <- graphics::par(mar = rep(0, 4), xpd = FALSE)
  on.exit(graphics::par(before))
  graphics::plot.new()
  inches <- graphics::par("pin")
  drawing <- python("draw", result = .result, method = .method, width = inches[1],
                    height = inches[2], ...)
  points <- 72 * inches / drawing$scale
  graphics::plot.window(c(0, points[1]), c(0, points[2]), xaxs = "i", yaxs = "i")
  grDevices::dev.hold()
  on.exit(grDevices::dev.flush(), add = TRUE)
  for (shape in drawing$shapes) {
    shape$scale <- drawing$scale
    do.call(graphics::clip, as.list(shape$clip))
    switch(shape$kind, path = draw_path(shape), text = draw_text(shape), image = draw_image(shape))
  }
  invisible(.result)
}

draw_path <- function(shape) {
  if (!is.null(shape$fill)) graphics::polygon(shape$x, shape$y, col = shape$fill, border = NA)
  if (!is.null(shape$stroke)) {
    graphics::lines(shape$x, shape$y, col = shape$stroke, lty = shape$dashes,
                    lwd = shape$scale * shape$width * 96 / 72, lend = "butt")
  }
}

draw_text <- function(shape) {
  graphics::text(
    shape$x, shape$y, printable(shape$text), adj = c(shape$anchor, 0), srt = shape$angle,
    col = shape$fill, font = 1 + shape$bold,
    cex = shape$scale * shape$size / (graphics::par("ps") * graphics::par("cex"))
  )
}

# pdf() and postscript() have only Latin-1.
printable <- function(text) {
  if (!names(grDevices::dev.cur()) %in% c("pdf", "postscript")) return(text)
  spelt <- c("\u2212", "-", "\u2013", "-", "\u2032", "'", "\u03b2", "beta", "\u03c0", "pi",
             "\u03ba", "kappa", "\u2264", "<=", "\u2265", ">=", "\u2026", "...", "\u2080", "0",
             "\u2081", "1", "\u2082", "2")
  for (i in seq(1, length(spelt), 2)) text <- gsub(spelt[i], spelt[i + 1], text, fixed = TRUE)
  iconv(text, "UTF-8", "latin1", sub = "?")
}

draw_image <- function(shape) {
  pixels <- aperm(array(as.integer(shape$pixels), shape$size))
  box <- shape$box
  graphics::rasterImage(grDevices::as.raster(pixels, max = 255), box[1], box[2], box[3], box[4],
                        interpolate = FALSE)
}
