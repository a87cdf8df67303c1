"""Pruning on points in a plane, where every member and every vote can be drawn."""
