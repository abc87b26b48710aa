"""Reading a user's file, in any supported format, as rows."""
