"""The baseline for `benchmarks.startup`: three Plotly charts, and nothing else."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

for seed in range(3):
    y = np.random.default_rng(seed).random(100)
    st.plotly_chart(go.Figure(go.Scatter(y=y), {"height": 250}))
