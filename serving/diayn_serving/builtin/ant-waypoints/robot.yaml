name: ant-gear-30
model: model.mjz
base: free
rate_hz: 20.0
physics:
  timestep_s: null
  integrator: implicitfast
  add_floor: false
  gear: 30.0
command: effort
joints: {}
smoothing_s: 0.0
start:
  height: null
  joint_noise: 0.1
  base_noise: 0.1
  velocity_noise: 0.1
  velocity_distribution: normal
tip: null
observation:
- base.pos.z
- base.quat.*
- '*.pos'
- base.world_vel.*
- base.gyro.*
- '*.vel'
clip: {}
features:
- base.world_vel.x
- base.world_vel.y
pace: fast
track:
- base.pos.x
- base.pos.y
cell: 1.0
upright:
  base.pos.z:
  - null
  - 1.0
  base.gravity.z:
  - null
  - 0.0
collisions_end_episodes: false
randomize: null
