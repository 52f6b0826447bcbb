from emolet.workflow.jobs import collect_model

collect_model()
