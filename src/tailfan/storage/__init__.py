"""What tailfan keeps on disk."""
