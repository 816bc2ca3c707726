"""The one place that knows Z3."""
