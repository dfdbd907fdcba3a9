# usage: Rscript datasets/catalogue.R [PACKAGE_VERSION.tar.gz ...] > pyreg/porting/catalogue.tsv
# For the porter: each installed or given package's data sets, with their columns' names and types.
# A type is n(umber), l(ogical), t(ext), f(actor) or o(ther), in capitals if no value is missing.
code <- function(x) {
  type <- if (is.factor(x)) "f" else if (is.object(x) || !is.null(dim(x))) "o" else
    switch(typeof(x), double = , integer = "n", logical = "l", character = "t", "o")
  if (anyNA(x)) type else toupper(type)
}
describe <- function(package, sets) {
  cat(package, "\n", sep = "")
  for (name in sort(ls(sets))) {
    x <- sets[[name]]
    shape <- if (inherits(x, "tbl_df")) "tibble" else if (is.data.frame(x)) "frame" else "other"
    columns <- if (shape != "other" && ncol(x) <= 100) paste0(vapply(x, code, ""), names(x))
    cat(paste(c("", name, shape, columns), collapse = "\t"), "\n", sep = "")
  }
}
for (package in sort(unique(rownames(installed.packages())))) {
  sets <- new.env()
  files <- unique(sub(".*\\((.*)\\)", "\\1", data(package = package)$results[, "Item"]))
  for (file in files) try(data(list = file, package = package, envir = sets), silent = TRUE)
  describe(package, sets)
}
for (archive in commandArgs(TRUE)) {
  package <- sub("_.*", "", basename(archive))
  if (package %in% rownames(installed.packages())) next
  untar(archive, exdir = tempdir())
  sets <- new.env()
  for (file in Sys.glob(file.path(tempdir(), package, "data", "*.[rR][dD]*"))) try(load(file, sets), silent = TRUE)
  describe(package, sets)
}
