from emolet.workflow.jobs import train_cell

train_cell()
