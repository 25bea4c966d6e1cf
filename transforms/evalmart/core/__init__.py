"""What every other package needs: errors, settings, canonical JSON and the bundled files."""
