"""Uses a running app in the browser and records what happens. Nothing in here scores."""
