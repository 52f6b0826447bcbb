from emolet.workflow.reporting import write_report

write_report()
