"""`tecs-debug`: a running game's commands from the shell. Sending one loads neither NumPy nor Textual."""
