"""The experiments of the EigCons paper, run again and set beside the published figures."""
