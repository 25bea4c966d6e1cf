"""Commands: mining candidate samples."""
