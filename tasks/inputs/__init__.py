"""Users' input: reading their files, writing files safely, and the error for bad input."""
