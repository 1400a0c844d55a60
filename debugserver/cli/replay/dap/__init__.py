"""`tecs-replay --dap`: the Debug Adapter Protocol, by which an editor steps through a recorded run.

wire        its messages, on standard input and output
adapter     a method for each request
sources     the editor's files and breakpoints, against the recorded source
"""
