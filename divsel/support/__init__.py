"""What every layer may use: errors, files, compiling and spreading work."""
