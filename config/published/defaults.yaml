# Three further systems on EMO-DB under the default settings, with robustness.
# Their published cells were also measured with real noise, as table3.yaml shows.

datasets: [emodb]
protocols: [speaker]
systems: [logmel, whisper, dual_stream]
measures: [robustness]
final_models: false
