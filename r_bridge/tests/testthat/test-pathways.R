test_that("enrichment is phyper's, also for IDs that R would print as 1e+05", {
  ids <- 1e5 * (1:20)
  table <- vo_enrich(ids[c(1:3, 6)], list(first = ids[1:5], second = ids[11:15]), as.integer(ids))
  expect_s3_class(table, "data.frame")
  expect_equal(table["first", "pvalue"], phyper(2, 5, 15, 4, lower.tail = FALSE))
  stacked <- utils::stack(list(first = ids[1:5], second = ids[11:15]))
  expect_identical(vo_enrich(data.frame(ids[c(1:3, 6)]), stacked, ids), table)
  expect_output(print(table), attr(table, "notes")[1], fixed = TRUE)
  expect_true("first" %in% drawn_text(plot(through_a_file(table))))
  expect_refusal(vo_enrich(ids[1], list(first = ids[1:5])), "universe")
})

test_that("an annotation may be a named vector or a data frame", {
  map <- stats::setNames(LETTERS[1:10], paste0("p", 1:10))
  run <- function(x) vo_enrich(c("p1", "p2"), list(set = c("A", "B")), names(map), x)$pvalue
  expect_equal(run(map), 1 / choose(10, 2))
  expect_identical(run(data.frame(probe = names(map), symbol = unname(map))), run(map))
})

test_that("prepared gene sets are a list, and edits to it count", {
  sets <- through_a_file(vo_prepare_gene_sets(list(one = "A", two = c("B", "C"))))
  run <- function(sets) vo_enrich("A", sets, LETTERS)
  expect_identical(sets$two, c("B", "C"))
  expect_identical(run(sets)["two", "overlap"], 0L)
  expect_identical(rownames(run(sets["one"])), "one")
  expect_setequal(rownames(run(stats::setNames(sets, c("x", "y")))), c("x", "y"))
  sets$two <- c("A", "B")
  expect_identical(run(sets)["two", "overlap"], 1L)
})

test_that("congruence takes lists and studies", {
  lists <- list(first = c("A", "B", "C"), second = c("A", "B", "D"), third = "A")
  expect_equal(vo_congruence(lists, universe = LETTERS[1:10])$gene_kappa["first", "second"],
               0.523809523810)
  cohort <- make_cohort()
  study <- quick_study(cohort$X, cohort$y)
  both <- through_a_file(vo_congruence(list(a = study, b = study)))
  expect_identical(as.data.frame(both)$gene_kappa, 1)
  expect_true(study$signatures$welch[1] %in% drawn_text(plot(both, "stability")))
})

test_that("Bioconductor's annotation is read by this R, without rpy2", {
  # Bioconductor 3.16 warns on loading in R 4.3 and later, where utils has a findMatches too.
  withCallingHandlers(skip_if_not_installed("org.Hs.eg.db"), warning = function(condition) {
    if (grepl("findMatches", conditionMessage(condition))) invokeRestart("muffleWarning")
  })
  sets <- vo_prepare_gene_sets("KEGG")
  expect_true("7157" %in% sets[[grep("04115", names(sets))]])
  expect_false(reticulate::py_eval("'rpy2' in __import__('sys').modules"))
  expect_refusal(vo_identifier_table("absent.db"), "BiocManager::install")
})
