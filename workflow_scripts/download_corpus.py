from emolet.pipeline.jobs import download_corpus

download_corpus()
