"""Repairs of vendor faults. Each row is judged from that row and earlier ones alone."""
