"""Provide the teaching material: lessons, a lab, the playground and the glossary.

This package holds the text, the calculations and the figures. The dashboard and the static site
both display them.
"""
