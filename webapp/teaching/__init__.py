"""Teaching a scenario from the depot's own pictures."""
