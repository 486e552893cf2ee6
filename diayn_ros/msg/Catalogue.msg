# What new goals will run on.

string robot
string model_version
float64 rate_hz
# "position" or "effort", for each of these joints in order.
string command_mode
string[] command_joints
# In order of number.
string[] skills
string[] tasks
