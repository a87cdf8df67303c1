"""Turn results into files and documents: tables, reports, scripts and a static site.

`downloads` lists the files of one run, and `studies.files` those of a study. Documents are made of
the `blocks`, which `html` and `latex` write. `papers` holds the text of the Paper page, and `site`
builds the static site for a class.
"""
