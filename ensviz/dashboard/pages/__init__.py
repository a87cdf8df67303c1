"""Hold one module per page. A page lays out widgets and figures, and computes nothing itself.

To add a page, write a module with a `page` function and list it in `ensviz.dashboard.main.PAGES`.
"""
