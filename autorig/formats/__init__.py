"""One module a file format. Nothing else reads or writes users' files. Private."""
