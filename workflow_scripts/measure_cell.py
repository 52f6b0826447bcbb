from emolet.workflow.jobs import measure_cell

measure_cell()
