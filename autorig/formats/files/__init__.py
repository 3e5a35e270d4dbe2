"""What all formats share: limits, text, numbers, tables, XML and safe writing."""
