format: jb-book
root: book/intro
parts:
  - caption: Judging a model
    chapters:
      - file: notebooks/01_correlation_and_r2
      - file: notebooks/02_when_metrics_mislead
  - caption: From a line to a GA2M
    chapters:
      - file: notebooks/03_glm
      - file: notebooks/04_gam
      - file: notebooks/05_boosting
      - file: notebooks/06_ga2m
  - caption: Finding and weighing terms
    chapters:
      - file: notebooks/07_fast
      - file: notebooks/08_fast_cost
      - file: notebooks/09_other_detectors
      - file: notebooks/10_term_weights
  - caption: On real data
    chapters:
      - file: notebooks/11_california
      - file: notebooks/12_classes_and_counts
      - file: notebooks/13_your_own_data
  - caption: Going further
    chapters:
      - file: notebooks/14_intervals
      - file: notebooks/15_comparison
      - file: notebooks/16_from_ga2m_to_ebm
  - caption: Practice and teaching
    chapters:
      - file: notebooks/17_capstone
      - file: book/check_your_code
      - file: book/teaching
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/equation_map
      - file: book/glossary
      - file: book/faq
      - file: book/api
      - file: book/from_interpretml
      - file: book/file_format
      - file: book/copy_and_cite
      - file: book/references
