"""Running a study: in this process, on workers or on a cluster."""
