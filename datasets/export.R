# Exports the data sets of installed R packages. From the repository's root: Rscript datasets/export.R
# Each package gets a folder with index.json (types, levels, credit) and one NAME.csv.gz per data frame;
# others.json.gz holds the sets that are not frames.

licences <- c(datasets = "GPL-2.0-only OR GPL-3.0-only", liver = "GPL-2.0-or-later",
              MASS = "GPL-2.0-only OR GPL-3.0-only", carData = "GPL-2.0-or-later", ggplot2 = "MIT",
              lme4 = "GPL-2.0-or-later", nlme = "GPL-2.0-or-later", survival = "LGPL-2.0-or-later")
only <- list(ggplot2 = "diamonds", nlme = c("Orthodont", "Oats", "Machines", "Rail", "Ovary", "ergoStool", "BodyWeight"),
             survival = c("aml", "bladder", "bladder1", "bladder2", "cancer", "cgd", "cgd0", "colon", "diabetic", "flchain",
                          "gbsg", "heart", "jasa", "jasa1", "kidney", "leukemia", "logan", "lung", "mgus", "mgus2", "myeloid",
                          "nwtco", "ovarian", "pbc", "pbcseq", "rats", "retinopathy", "rotterdam", "stanford2", "tobin",
                          "transplant", "veteran"))

one_line <- function(text) trimws(gsub("\\s+", " ", paste(text, collapse = " ")))

# The fewest digits that read back as the same double. jsonlite rounds correctly, as Python does; R's reader may not.
shortest_digits <- function(x) {
  text <- sprintf("%.15g", x)
  finite <- which(is.finite(x))
  for (format in c("%.16g", "%.17g")) {
    back <- unlist(jsonlite::parse_json(paste0("[", paste(text[finite], collapse = ","), "]")))
    wrong <- finite[back != x[finite]]
    text[wrong] <- sprintf(format, x[wrong])
  }
  text
}

in_quotes <- function(x) paste0('"', gsub('"', '""', enc2utf8(x)), '"')

cells <- function(x) {
  plain <- as.vector(unclass(x))  # a factor's codes, a date's days, a time's seconds
  text <- if (is.character(plain)) in_quotes(plain) else if (is.double(plain)) shortest_digits(plain) else plain
  ifelse(is.na(plain), "<NA>", text)
}

# A function's name, or a matrix: as named columns, or else as rows.
describe_contrasts <- function(coding) {
  if (is.null(colnames(coding))) coding else lapply(as.data.frame(coding), I)
}

describe_column <- function(x, name) {
  if (is.factor(x)) {
    about <- list(name = name, type = if (is.ordered(x)) "ordered" else "factor", levels = I(levels(x)))
    about$contrasts <- describe_contrasts(attr(x, "contrasts"))
    return(about)
  }
  if (inherits(x, "POSIXct")) return(list(name = name, type = "POSIXct", zone = attr(x, "tzone")))
  list(name = name, type = if (inherits(x, "Date")) "Date" else typeof(x))
}

help_section <- function(pages, name, tag) {
  tagged <- function(page, tag) page[vapply(page, attr, "", "Rd_tag") == tag]
  page <- Find(function(page) name %in% unlist(tagged(page, "\\alias")), pages)
  section <- tagged(page, tag)
  if (!length(section)) return("")
  one_line(capture.output(tools::Rd2txt(section[[1]], fragment = TRUE, outputEncoding = "UTF-8")))
}

export_frame <- function(frame, path) {
  columns <- lapply(frame, cells)
  named_rows <- !identical(rownames(frame), as.character(seq_len(nrow(frame))))
  if (named_rows) columns <- c(list(row.names = in_quotes(rownames(frame))), columns)
  file <- gzfile(path, "wb", compression = 9)
  on.exit(close(file))
  writeLines(c(paste(in_quotes(names(columns)), collapse = ","), do.call(paste, c(unname(columns), sep = ","))), file)
  list(rows = nrow(frame), row_names = named_rows, columns = unname(Map(describe_column, frame, names(frame))))
}

# A table, matrix, vector or list, with its numbers written as they are in a frame's file.
describe_other <- function(x) {
  if (is.list(x)) return(Filter(length, list(names = if (!is.null(names(x))) I(names(x)), items = unname(lapply(x, describe_other)))))
  about <- describe_column(if (is.factor(x)) x else as.vector(x), "")[-1]
  text <- if (is.logical(x)) cells(as.integer(x)) else cells(x)
  about$values <- if (is.character(x)) I(as.vector(x)) else
    structure(paste0("[", paste(sub("<NA>", "null", text), collapse = ","), "]"), class = "json")
  for (name in c("names", "dim", "tsp")) if (!is.null(attr(x, name))) about[[name]] <- I(attr(x, name))
  if (!is.null(dimnames(x))) about$dimnames <- unname(lapply(dimnames(x), function(side) if (length(side)) I(side)))
  if (all(nzchar(names(dimnames(x)))) && length(names(dimnames(x)))) about$titles <- I(names(dimnames(x)))
  c(about, is_table = is.table(x))
}

for (package in if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(licences)) {
  folder <- file.path("datasets", package)
  unlink(folder, recursive = TRUE)
  dir.create(folder)
  pages <- tools::Rd_db(package)
  listing <- data(package = package)$results
  entries <- character()
  others <- list()
  for (i in seq_len(nrow(listing))) {
    item <- listing[i, "Item"]  # "name" or "name (file)"
    name <- sub(" .*", "", item)
    if (!is.null(only[[package]]) && !name %in% only[[package]]) next
    found <- new.env()
    data(list = sub(".*\\((.*)\\)", "\\1", item), package = package, envir = found)
    source <- help_section(pages, name, "\\source")
    if (!nzchar(source)) source <- help_section(pages, name, "\\references")
    if (!is.data.frame(found[[name]])) {
      if (package %in% c("datasets", "MASS") && !inherits(found[[name]], "dist"))
        others[[name]] <- list(title = one_line(listing[i, "Title"]), source = source, value = describe_other(found[[name]]))
      next
    }
    entry <- c(list(title = one_line(listing[i, "Title"]), source = source),
               export_frame(found[[name]], file.path(folder, paste0(name, ".csv.gz"))))
    entries <- c(entries, paste0(in_quotes(name), ":", jsonlite::toJSON(entry, auto_unbox = TRUE, digits = I(17))))
  }
  if (length(others)) {
    file <- gzfile(file.path(folder, "others.json.gz"), "wb", compression = 9)
    writeLines(jsonlite::toJSON(others, auto_unbox = TRUE, digits = I(17), null = "null", json_verbatim = TRUE), file)
    close(file)
  }
  about <- packageDescription(package)
  credit <- one_line(gsub("\\s*\\((ORCID|ROR):[^)]*\\)", "", about$Author))
  head <- jsonlite::toJSON(list(version = about$Version, credit = credit, licence = licences[[package]]), auto_unbox = TRUE)
  writeLines(c(sub("}$", ',"sets":{', head), paste(entries, collapse = ",\n"), "}}"), file.path(folder, "index.json"))
}
