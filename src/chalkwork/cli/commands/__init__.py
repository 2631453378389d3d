"""Each command's options and help. Its work is in `jobs`, imported only to run it, so --help is quick."""
