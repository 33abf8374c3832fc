#' Plot a result
#'
#' Figures are drawn as vector graphics in the current figure region, so `par(mfrow = )` and every
#' device work. They are those of the reports. After a figure of one panel, [abline()], [points()]
#' and [text()] take the coordinates of its axes. Save one with [pdf()] or [svg()].
#'
#' @param x A result.
#' @param which The figure; by default the first.
#'   * A study or a prognosis, where it applies: `"models"`, `"roc"`, `"calibration"`,
#'     `"decisions"`, `"survival"`, `"confusion"`, `"predicted"`, `"cohorts"`, `"permutation"`,
#'     `"stability"`, `"information"`, `"sizes"` or `"variance"`.
#'   * A leaderboard: `"scores"`, `"null"`, `"ranks"`, `"communities"`, `"sets"`, `"history"` or
#'     `"subgroups"`.
#'   * Congruence: `"kappa"` or `"stability"`.
#' @param main,xlab,ylab A title, and labels for the axes.
#' @param ... `top`, the number of rows to show, for enrichment and for stability.
#' @return `x`, invisibly.
#' @examples
#' sets <- list(first = paste0("G", 1:5), second = paste0("G", 6:12))
#' plot(vo_enrich(c("G1", "G2", "G3", "G6"), sets, universe = paste0("G", 1:20)))
#' @name vo_plot
NULL

#' @rdname vo_plot
#' @export
plot.vo_result <- function(x, which = NULL, main = NULL, xlab = NULL, ylab = NULL, ...) {
  method <- "plot"
  if (inherits(x, "vo_congruence")) {
    which <- match.arg(which, c("kappa", "stability"))
    method <- c(kappa = "plot", stability = "plot_stability")[[which]]
    which <- NULL
  }
  labels <- Filter(Negate(is.null), list(xlabel = xlab, ylabel = ylab))
  if (!all(vapply(labels, is.character, NA))) fail("xlab and ylab must be text")
  if (length(labels) == 0) labels <- NULL
  keep_coordinates(draw(x, method, main, which = which, labels = labels, ...))
  invisible(x)
}

#' @rdname vo_plot
#' @export
plot.vo_enrichment <- plot.vo_result

# Draws in the whole figure region, and returns the panel if there is only one.
draw <- function(.result, .method, .main, ...) {
  margins <- graphics::par("mai")
  before <- graphics::par(mar = c(0, 0, 2 * !is.null(.main), 0), xpd = FALSE)
  on.exit(graphics::par(before))
  graphics::plot.new()
  graphics::title(.main)
  margins <- margins - graphics::par("mai")
  inches <- graphics::par("pin")
  region <- c(0, 1, 0, 1) + c(1, -1) * margins[c(2, 4, 1, 3)] / inches[c(1, 1, 2, 2)]
  drawing <- python("draw", result = .result, method = .method, width = inches[1],
                    height = inches[2], region = region, ...)
  points <- 72 * inches / drawing$scale
  graphics::plot.window(c(0, points[1]), c(0, points[2]), xaxs = "i", yaxs = "i")
  grDevices::dev.hold()
  on.exit(grDevices::dev.flush(), add = TRUE)
  for (shape in drawing$shapes) {
    shape$scale <- drawing$scale
    do.call(graphics::clip, as.list(shape$clip))
    switch(shape$kind, path = draw_path(shape), text = draw_text(shape), image = draw_image(shape))
  }
  panel <- drawing$panel
  if (!is.null(panel)) panel$box[3:4] <- panel$box[3:4] * graphics::par("plt")[4]
  panel
}

# The user's margins are back, so the panel's scales are extended to the plot region that they
# leave. Setting the region instead would move the user's next plot.
keep_coordinates <- function(panel) {
  if (is.null(panel)) return()
  region <- graphics::par("plt")
  edges <- function(side, log) {
    limits <- if (log) log10(panel$limits[side]) else panel$limits[side]
    limits[1] + diff(limits) * (region[side] - panel$box[side[1]]) / diff(panel$box[side])
  }
  graphics::par(xlog = panel$log[1], ylog = panel$log[2])
  graphics::par(usr = c(edges(1:2, panel$log[1]), edges(3:4, panel$log[2])))
  if (all(graphics::par("pin") > 0)) do.call(graphics::clip, as.list(panel$limits))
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
