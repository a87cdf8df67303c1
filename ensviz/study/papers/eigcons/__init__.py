"""Reproduce Xu, Li and Chen (2012), the EigCons paper, and compare with its published figures."""
