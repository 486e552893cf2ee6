name: hopper
model: model.mjz
base: planar
rate_hz: 125.0
physics:
  timestep_s: null
  integrator: null
  add_floor: false
command: effort
joints: {}
smoothing_s: 0.0
start:
  height: null
  joint_noise: 0.005
  base_noise: 0.0
  velocity_noise: 0.005
  velocity_distribution: uniform
tip: null
observation:
- rootz.pos
- rooty.pos
- '*_joint.pos'
- '*.vel'
clip:
  '*.vel': 10.0
features:
- rootx.vel
pace: fast
track:
- rootx.pos
cell: 1.0
upright:
  rootz.pos:
  - 0.7
  - null
  rooty.pos:
  - -0.2
  - 0.2
collisions_end_episodes: false
randomize: null
