"""The API's results, printed for a person."""
