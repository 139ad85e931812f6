"""Lists in memory with an item an image. They have no files, so they are not among `FORMATS`."""
