"""Whether an endpoint serves the model that was trained, and if not, what differs."""
