"""Features made from genes: metagenes, signatures and instability."""
