# half-cheetah among the boxes of the task `hurdles`. They are 3 m apart, so its position modulo
# 3 m tells it where the next one is.
name: cheetah-among-hurdles
model: gymnasium:half_cheetah.xml
base: planar
rate_hz: 20
command: effort
start: {joint_noise: 0.1, velocity_noise: 0.1, velocity_distribution: normal}
scenery:
  - {centre: [-1, 0, 0.125], size: [0.1, 1.0, 0.25], count: 150, step: [3, 0, 0]}
observation: ["root*.pos", "[bf]*.pos", "*.vel"]
wrap: {rootx.pos: 3}
features: [rootx.vel]
pace: fast
track: [rootx.pos]
upright:
  rooty.pos: [-1.5708, 1.5708]
