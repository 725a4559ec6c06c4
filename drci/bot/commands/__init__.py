"""What people ask for in comments and with buttons. A command stores a wish; a refresh acts."""
