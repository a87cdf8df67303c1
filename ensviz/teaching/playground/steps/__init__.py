"""Show the pruning methods step by step. Each view replays steps that the method really takes."""
