"""What every report is made of: figures, an HTML page and a folder of results."""
