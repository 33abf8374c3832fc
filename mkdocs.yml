site_name: validomics
site_description: Build genomic predictors and find out, honestly, how good they are
use_directory_urls: false # so that site/index.html also opens straight from the disk

theme:
  name: material
  font: false # nothing is fetched from the network
  palette: { primary: blue grey, accent: deep orange }
  features: [content.code.copy, navigation.sections, navigation.footer]
extra_css: [manual.css]

nav:
  - Start:
      - Overview: index.md
      - install.md
      - r.md
  - Guides:
      - classifier.md
      - survival.md
      - rna-seq.md
      - cohorts.md
      - checks.md
      - reports.md
      - locked-model.md
      - leaderboard.md
      - challenge.md
      - long-runs.md
  - Smaller tools:
      - scores.md
      - arrays.md
      - normalisation.md
      - enrichment.md
      - congruence.md
      - attractors.md
  - Vignettes:
      - Overview: vignettes/README.md
      - vignettes/classifier.md
      - vignettes/sample-size.md
      - vignettes/survival.md
      - vignettes/competing.md
      - vignettes/counts.md
      - vignettes/hospitals.md
      - vignettes/challenge.md
      - vignettes/arrays.md
      - "In R: the BCR/ABL fusion": vignettes/leukaemia.md
      - "In R: a locked survival model": vignettes/relapse.md
  - Methods:
      - methods/resampling.md
      - methods/interval.md
      - methods/learners.md
      - methods/risk.md
      - methods/statistics.md
      - methods/preprocessing.md
      - methods/departures.md
      - methods/results.md
  - Reference:
      - commands.md
      - inputs.md
      - files.md
      - storage.md
      - conventions.md
      - benchmarks.md
      - architecture.md
      - The embedded cohort: gse1992.md
  - API reference: # scripts/site_pages.py adds a page for each subject
      - All names: reference.md

hooks: [scripts/site_pages.py]
watch: [pkg, vignettes]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [pkg]
          options:
            inherited_members: true
            line_length: 88
            separate_signature: true
            show_bases: true
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
            docstring_section_style: list
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
