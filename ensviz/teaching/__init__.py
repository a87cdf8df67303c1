"""Lessons, the playground and the glossary: their text, arithmetic and scenes."""
