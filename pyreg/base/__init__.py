"""What every layer needs: errors, warnings, argument checks and the caller's frame."""
