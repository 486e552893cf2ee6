"""The ROS 2 side: the skill node and a simulated robot."""
