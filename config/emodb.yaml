# Table 3 on EMO-DB, with speakers that training never heard. The corpus is downloaded unless you set its path.
datasets: [emodb]
# corpora:
#   emodb: {path: corpora/emodb}
protocols: [speaker]
folds: 5
