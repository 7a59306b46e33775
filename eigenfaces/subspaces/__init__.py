"""Arrays in, arrays out: snapshot PCA and its relatives."""
