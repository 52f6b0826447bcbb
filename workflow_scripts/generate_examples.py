from emolet.pipeline.jobs import generate_examples

generate_examples()
