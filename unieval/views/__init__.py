"""Results as SVG, HTML and Plotly figures. Pure functions."""
