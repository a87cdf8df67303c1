"""Result -> Plotly figures: one file a figure, and the scenes that a slider moves through."""
