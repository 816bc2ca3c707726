"""From the paths that a user gives to finished jobs: builds, settings, limits, the cache, clusters."""
