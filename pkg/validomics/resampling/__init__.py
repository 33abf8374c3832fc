"""The one loop: schemes of splits, their execution, and checkpoints."""
