"""What each declared function does. A formula and a subcommand run the same body."""
