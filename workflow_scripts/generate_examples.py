from emolet.workflow.jobs import generate_examples

generate_examples()
