# Gymnasium's Hopper-v5: the same dynamics, starts, observations, actions and falls.
name: hopper
model: gymnasium:hopper.xml
base: planar
rate_hz: 125
command: effort
start: {joint_noise: 0.005, velocity_noise: 0.005}
observation: [rootz.pos, rooty.pos, "*_joint.pos", "*.vel"]
clip: {"*.vel": 10}
features: [rootx.vel]
pace: fast
track: [rootx.pos]
upright:
  rootz.pos: [0.7, null]
  rooty.pos: [-0.2, 0.2]
