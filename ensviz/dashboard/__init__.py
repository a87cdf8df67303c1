"""Serve ensviz as a Streamlit app. No module outside this package imports Streamlit.

Start reading at `main`, which runs one of the modules in `pages`. `state` holds a visitor's
settings, `viewer` puts figures on a page, and `server` holds what all visitors share.
"""
