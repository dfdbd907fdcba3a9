"""From a file or a transcript to statements."""
