"""Methods that propose candidates. Nothing here gives a verdict."""
