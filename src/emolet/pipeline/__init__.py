"""What the rules of the workflow need from Python: paths, fingerprints, resources and the cluster."""
