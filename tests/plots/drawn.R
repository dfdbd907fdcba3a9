# Reading back what R drew, from the device's display list, for the plot cases.
record <- function(drawing) {
  dev.control("enable")
  force(drawing)
  lapply(recordPlot()[[1]], function(entry) as.list(entry[[2]]))
}
calls <- function(figure, name) Filter(function(call) is.list(call[[1]]) && identical(call[[1]]$name, name), figure)
of.type <- function(figure, types) Filter(function(call) call[[3]] %in% types, calls(figure, "C_plotXY"))
dots <- function(figure) {
  xy <- of.type(figure, c("p", "h"))[[1]][[2]]
  unname(cbind(xy$x, xy$y)[is.finite(xy$x) & is.finite(xy$y), ])
}
sorted.dots <- function(figure) apply(dots(figure), 2, sort)
smooth.at <- function(figure, x) approx(of.type(figure, "l")[[1]][[2]][c("x", "y")], xout = x, rule = 2, ties = mean)$y
straight <- function(figure) {
  sloping <- Filter(function(call) !is.null(call[[2]]), calls(figure, "C_abline"))
  unname(unlist(sloping[[length(sloping)]][2:3]))
}
named <- function(figure) sort(unname(unlist(lapply(calls(figure, "C_text"), `[[`, 3))), method = "radix")
