from emolet.pipeline.reporting import write_report

write_report()
