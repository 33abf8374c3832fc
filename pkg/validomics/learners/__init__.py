"""What turns a training set into a rule that scores new samples."""
