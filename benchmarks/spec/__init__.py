"""What a study is: its grid, its kind, its plug-ins and its rows."""
