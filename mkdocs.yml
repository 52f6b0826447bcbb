site_name: emolet
site_dir: build/site
theme:
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
nav:
  - index.md
  - getting-started.md
  - Guides:
      - guides/own-recordings.md
      - guides/predict.md
      - guides/papers.md
      - guides/own-method.md
      - guides/experiments.md
      - guides/report.md
      - guides/pretraining.md
      - guides/cluster.md
  - Methods:
      - methods/audio.md
      - methods/lfst.md
      - methods/ktransform.md
      - methods/dual-stream.md
      - methods/pretrained.md
      - methods/evaluation.md
  - Findings:
      - results.md
      - starter.md
      - performance.md
      - limits.md
  - Reference:
      - reference/studies.md
      - reference/settings.md
      - reference/commands.md
      - reference/python.md
      - reference/frontends.md
      - reference/corpora.md
      - reference/audio-files.md
      - reference/workflow.md
      - reference/files.md
      - reference/report.md
      - development.md
markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
