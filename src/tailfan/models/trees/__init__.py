"""Tree ensembles that forecast the size of a move."""
