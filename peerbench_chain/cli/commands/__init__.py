"""Internal. One module a command. Each defines `command`, or `app` for a group, and imports its work lazily."""
