"""A pile of photos to folders of people, and back to annotated photos and tables."""
