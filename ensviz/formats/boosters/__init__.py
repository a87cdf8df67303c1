"""Read and write the models of LightGBM and XGBoost.

Both libraries are optional, so neither is imported until a model or a file of its own is met.
"""
