"""The MPEG-4 face animation standard (ISO/IEC 14496-2, Annex C) as data. Private."""
