# From the node to its guard, every 20 ms or so: it is alive, and this is what to do if it falls silent.

# New each time that the node starts to command.
uint64 session
bool commanding
# The node has found that it stalled, and leaves the robot to the guard.
bool surrendered
float64 timeout_s
float64 period_s
# The safe command, in the controller's order. Empty is the last command.
float64[] target
# The most that each value may change in a period on the way there. Empty is at once.
float64[] step
