"""Front-ends that sum up a whole clip in one array of features."""
