"""The methods step by step. Each scene shows steps that the method itself takes."""
