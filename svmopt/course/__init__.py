"""The derivation of the SVM as steps whose formulas are checked as they are shown."""
