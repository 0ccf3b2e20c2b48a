"""The reduction of Lamy et al., from noisy groups to any fair learner."""
