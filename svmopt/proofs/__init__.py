"""The checker: verdicts and bounds that count every rounding error."""
