"""Kinds of file, each read into tables of cells that are not yet named or typed."""
