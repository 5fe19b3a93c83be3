site_name: smlentf
site_dir: build/site
use_directory_urls: false # The links then work from a folder, though the search needs a server.
extra_css: [site.css]
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the network.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start: index.md
  - Installing: install.md
  - Glossary: glossary.md
  - Guides for your music: [library.md, crates.md, catalogue.md, beets.md]
  - Guides for research: [paper.md, compare.md, clusters.md]
  - Reference for your music: [tagging.md, searching.md, review.md, writing.md]
  - Reference for research: [configuration.md, experiments.md, outputs.md]
  - Reference for both: [commands.md, settings.md, input.md, python.md, api.md]
  - Explanation: [method.md, systems.md, results.md, tables.md, performance.md, references.md]
  - Changing the code: [development.md, formats.md]
