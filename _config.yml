title: GA2M, step by step
author: the ga2m_ref authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, build, dist, handouts]

execute:
  # The book shows the outputs stored in the notebooks. `make test` runs every cell and fails
  # when one differs, and `make refresh` stores new ones.
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline  # maths renders without a network
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    autodoc_typehints: none  # so that a signature shows its defaults at a glance
    myst_heading_anchors: 3
    nb_merge_streams: true  # one box for what a cell prints
    html_theme_options:
      navbar_persistent: []  # otherwise there are two search boxes
