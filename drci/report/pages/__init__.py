"""What the web pages show, and their rendering."""
