site_name: topicgrove
site_description: Find the topics in a collection of photos, texts or videos, as a browsable tree.
use_directory_urls: false # So the site also opens from the disk.

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another site.

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          # The package imports its names lazily. They are found through `__init__.pyi`.
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - installing.md
  - comparison.md
  - Guides:
      - guides/app.md
      - guides/photos.md
      - guides/library.md
      - guides/headings.md
      - guides/tags.md
      - guides/search.md
      - guides/curating.md
      - guides/text.md
      - guides/research.md
      - guides/trends.md
      - guides/video.md
      - guides/alignment.md
      - guides/comparing.md
      - guides/scaling.md
  - Models:
      - models/README.md
      - models/tree.md
      - models/flat.md
      - models/correlated.md
      - models/harmoniums.md
      - models/bilingual.md
      - models/names.md
      - models/answers.md
      - models/paper.md
  - Reference:
      - commands.md
      - python.md
      - api.md
      - inputs.md
      - features.md
      - explorer.md
      - plots.md
      - sidecars.md
      - benchmarks.md
      - file-format.md
      - architecture.md
