"""Results in words, tables and self-contained HTML pages."""
