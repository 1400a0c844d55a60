"""What is recorded. An input is one `Input` in the table of one of these files.

standard                        time, randomness and the terminal
files, machine, threads         the file system; the environment and platform; what other threads hand over
pygame_basics, pygame_devices   events, keys, time and the screen; sound, windows and controllers
credentials, privacy            the inputs that are withheld, and what else a file must not hold
signals                         Ctrl-C and its like

tape                            what an `Input` is, and how a session hears of a call
plain, loans                    values as a file holds them; objects that pass through queues and events
thread_writes, thread_time      the attributes that other threads write; their sleeps, which a replay shortens
"""
