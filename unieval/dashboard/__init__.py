"""The Streamlit side: caches, state, shared widgets, components and access."""
