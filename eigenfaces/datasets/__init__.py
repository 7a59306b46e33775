"""From whatever a caller passes to `Faces`: list the images, read them, and crop them."""
