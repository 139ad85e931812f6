"""What a notebook draws: the summary of an evaluation, and the frame that holds the dashboard."""
