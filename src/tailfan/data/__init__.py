"""From files, frames and downloads to validated bars."""
