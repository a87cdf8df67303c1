"""Test the claims of Li et al. (2014), the compressed-sensing paper, on a design of our own."""
