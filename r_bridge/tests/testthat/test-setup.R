test_that("pip is given a place, never a bare name", {
  expect_identical(requirement("https://example.org/a/b.git@v1"),
                   "validomics @ git+https://example.org/a/b.git@v1")
  expect_identical(requirement("git+file:///a/b"), "validomics @ git+file:///a/b")
  expect_identical(requirement("git@example.org:a/b.git"),
                   "validomics @ git+ssh://git@example.org/a/b.git")
  checkout <- tempfile()
  dir.create(file.path(checkout, "pkg", "validomics"), recursive = TRUE)
  expect_identical(requirement(checkout), normalizePath(checkout))
  expect_refusal(requirement("validomics"), "checkout")
  expect_refusal(requirement(NULL), "checkout")
})

test_that("the default source is the commit that the R package came from", {
  record <- list(RemoteType = "xgit", RemoteUrl = "file:///a/b", RemoteSha = "abc")
  expect_identical(installed_from(record), "file:///a/b@abc")
  expect_null(installed_from(list(RemoteType = "standard")))
})

test_that("a folder of other files is never made an environment", {
  folder <- tempfile()
  dir.create(folder)
  file.create(file.path(folder, "thesis.tex"))
  expect_refusal(vo_setup("file:///absent", env = folder), "holds other files")
  expect_identical(list.files(folder), "thesis.tex")
})
