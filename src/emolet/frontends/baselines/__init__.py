"""The front-ends that the papers compare theirs with."""
