from emolet.workflow.jobs import download_corpus

download_corpus()
