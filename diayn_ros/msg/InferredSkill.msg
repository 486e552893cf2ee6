# The skill that explains the last half second of the expert's motion.

std_msgs/Header header
# Its name: the nearest, where `known` is false. Empty with an error.
string skill
bool known
# For each skill in order of number.
float64[] probabilities
# The set of columns that was used.
string view
string model_version
# Why there is no answer: the expert has fallen silent, or its topics cannot be used.
string error_msg
