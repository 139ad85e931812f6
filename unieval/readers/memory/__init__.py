"""What other libraries hold in memory, told by its fields and attributes. None of them is imported."""
