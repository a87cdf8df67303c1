"""Reproduce the experiments of two papers, and judge their claims.

Each paper has a subpackage. Its `reproduce` module runs the experiments and gives a
`reproduction.Reproduction`, and its `claims` module gives a verdict on each claim.
"""
