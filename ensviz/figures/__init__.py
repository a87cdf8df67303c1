"""Turn results into Plotly figures, with one module per figure.

Start reading at `scene`: a `Panel` is a figure with one frame per slider step, and a `Scene` is a
grid of panels under one slider. `viewer` holds the JavaScript that shows a scene in a browser.
"""
