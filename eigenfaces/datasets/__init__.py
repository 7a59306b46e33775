"""Where faces and names come from: folders, archives, lists, matrices and the sample."""
