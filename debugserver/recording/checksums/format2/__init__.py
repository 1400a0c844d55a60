"""The checksums of format 2, which its files can only be checked against. Nothing here may change."""
