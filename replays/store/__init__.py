"""A trajectory's files in storage. They are small blocks, because an object store hands over only whole files."""
