name: half-cheetah
model: model.mjz
base: planar
rate_hz: 20.0
physics:
  timestep_s: null
  integrator: null
  add_floor: false
command: effort
joints: {}
smoothing_s: 0.0
start:
  height: null
  joint_noise: 0.1
  base_noise: 0.0
  velocity_noise: 0.1
  velocity_distribution: normal
tip: null
observation:
- rootz.pos
- rooty.pos
- '[bf]*.pos'
- '*.vel'
clip: {}
features:
- rootx.vel
pace: fast
track:
- rootx.pos
cell: 1.0
upright:
  rooty.pos:
  - -1.5708
  - 1.5708
collisions_end_episodes: false
randomize: null
