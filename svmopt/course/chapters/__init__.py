"""The eight chapters. Each module has a function `chapter` that takes the sign convention."""
