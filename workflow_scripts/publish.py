from emolet.workflow.reporting import publish

publish()
