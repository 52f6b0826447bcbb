from emolet.workflow.jobs import write_tables

write_tables()
