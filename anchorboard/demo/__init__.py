"""Two small tasks in VISTA's layout and four scripted entrants: the first-start demo and the tests' fixture."""
