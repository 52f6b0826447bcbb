"""Tables of labels as people save them: their cells, headers, paths and times."""
