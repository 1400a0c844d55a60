"""What a command is: its declaration, the catalog that lists it, and the job that carries it."""
