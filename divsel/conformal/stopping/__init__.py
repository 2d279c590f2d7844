"""Where to stop the last stage: forecast, rewards, envelope. All of it sees only a `View`."""
