"""Files: tables in and out, and saved models."""
