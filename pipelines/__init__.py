"""One plain function for each stage. None knows of scheduling or of where things are stored."""
