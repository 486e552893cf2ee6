# Gymnasium's Ant-v5 without contact forces: the same dynamics, starts, observations and actions.
name: ant
model: gymnasium:ant.xml
base: free
rate_hz: 20
command: effort
start: {joint_noise: 0.1, base_noise: 0.1, velocity_noise: 0.1, velocity_distribution: normal}
observation: [base.pos.z, base.quat.*, "*.pos", base.world_vel.*, base.gyro.*, "*.vel"]
# The ant has no front, so its skills are directions in the world.
features: [base.world_vel.x, base.world_vel.y]
pace: fast
track: [base.pos.x, base.pos.y]
# Gymnasium's healthy heights, and not on its back.
upright:
  base.pos.z: [0.2, 1.0]
  base.gravity.z: [null, 0]
