site_name: dxilkit
site_dir: build/manual
strict: true

theme:
  name: readthedocs
  highlightjs: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions: [tables, pymdownx.superfences, { pymdownx.highlight: { noclasses: true } }, { toc: { permalink: true } }]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            inherited_members: true

nav:
  - index.md
  - Start:
      - Recipes: recipes.md
      - Input: input.md
      - Tables: tables.md
      - Views: views.md
      - Command line: command-line.md
      - API reference: reference.md
  - What a shader does:
      - Decompiling: decompiling.md
      - Running: running.md
      - Analyses: analyses.md
  - Buffers:
      - Constant buffers: cbuffers.md
      - Structured buffers: structured-buffers.md
      - Layouts from HLSL: hlsl-layout.md
      - Host structs: host-structs.md
  - Checking:
      - Validation: validation.md
      - Rule catalogue: rules.md
      - Comparing: comparing.md
      - Linking: linking.md
      - Scanning: scanning.md
  - Formats:
      - Containers: containers.md
      - IR text: text-and-writing.md
      - Damaged files: damaged-files.md
  - The project:
      - Teaching: teaching.md
      - Performance: performance.md
      - Architecture: architecture.md
      - Contributing: contributing.md
