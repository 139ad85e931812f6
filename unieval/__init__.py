"""See where a model fails, and why."""
