"""What every layer needs: checked arrays, names, estimates, threads and limits."""
