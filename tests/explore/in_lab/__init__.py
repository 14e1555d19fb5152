"""Tests in a real browser. Being a package, they share one Lab and close it when they end."""
