"""What every layer needs: errors, optional libraries, progress bars, plain data and digests."""
