# Gymnasium's HalfCheetah-v5: the same dynamics, starts, observations and actions.
name: half-cheetah
model: gymnasium:half_cheetah.xml
base: planar
rate_hz: 20
command: effort
start: {joint_noise: 0.1, velocity_noise: 0.1, velocity_distribution: normal}
observation: [rootz.pos, rooty.pos, "[bf]*.pos", "*.vel"]
features: [rootx.vel]
pace: fast
track: [rootx.pos]
# Gymnasium never ends this episode. Past the vertical, the cheetah is going onto its back.
upright:
  rooty.pos: [-1.5708, 1.5708]
