"""Reads data and model files, and writes files without ever leaving half of one."""
