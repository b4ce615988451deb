"""Programs, their execution, question sets and English."""
