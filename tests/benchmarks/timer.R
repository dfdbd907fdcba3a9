# Times the R code that harness.py sends as lines of JSON on standard input, by the same rule as the Python contestants.
packages <- c("splines", "MASS", "nnet", "boot", "car", "sandwich", "lmtest", "glmnet", "leaps", "broom", "liver", "naivebayes", "pROC")
for (p in packages) suppressMessages(library(p, character.only = TRUE))
pdf(NULL)
column <- function(x, key) if (is.matrix(x)) x[, key] else x[[key]]

import <- function(object) {
  if (!is.null(object$literal)) return(object$literal)
  if (!is.null(object$columns)) return(data.frame(lapply(object$columns, import), check.names = FALSE))
  shape <- unlist(object$shape)
  x <- readBin(object$path, "double", prod(shape))
  x[is.nan(x)] <- NA
  if (length(shape) == 2) dim(x) <- shape
  if (object$logical) x <- x > 0
  if (is.null(object$levels)) return(x)
  x <- structure(as.integer(x), levels = unlist(object$levels), class = "factor")
  if (object$text) as.character(x) else x
}

time.code <- function(code, budget) {
  timed <- parse(text = code)
  suppressWarnings(rm("answer", envir = globalenv()))
  gc()
  runs <- c()
  while (!length(runs) || (budget > 0 && sum(runs) < 6 && (length(runs) < 4 || sum(runs[-1]) < budget))) {
    started <- as.numeric(Sys.time())
    eval(timed, globalenv())
    runs <- c(runs, as.numeric(Sys.time()) - started)
  }
  found <- get0("answer", globalenv(), inherits = FALSE)
  list(seconds = min(runs), answer = I(if (is.null(found)) numeric() else as.numeric(as.matrix(found))))
}

local({
  input <- file("stdin", "r")
  own <- ls(globalenv())
  while (length(line <- readLines(input, 1))) {
    request <- jsonlite::fromJSON(line, simplifyVector = FALSE)
    setwd(request$folder)
    for (name in names(request$objects)) assign(name, import(request$objects[[name]]), globalenv())
    sink(nullfile())
    results <- suppressMessages(suppressWarnings({
      eval(parse(text = request$setup), globalenv())
      lapply(request$codes, time.code, request$budget)
    }))
    sink()
    jsonlite::write_json(results, "out.json", auto_unbox = TRUE, digits = NA, na = "null")
    setwd(tempdir())
    rm(list = setdiff(ls(globalenv()), own), envir = globalenv())
    cat("done\n")
    flush(stdout())
  }
})
