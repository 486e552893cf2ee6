# The ant with the paper's weaker motors.
name: ant-gear-30
model: gymnasium:ant.xml
base: free
rate_hz: 20
physics: {gear: 30, integrator: implicitfast}
command: effort
start: {joint_noise: 0.1, base_noise: 0.1, velocity_noise: 0.1, velocity_distribution: normal}
observation: [base.pos.z, base.quat.*, "*.pos", base.world_vel.*, base.gyro.*, "*.vel"]
# The ant has no front, so its skills are directions in the world.
features: [base.world_vel.x, base.world_vel.y]
pace: fast
track: [base.pos.x, base.pos.y]
# As `ant`. The torso's radius is 0.25 m, so a lower bound would only pay it for bouncing.
upright:
  base.pos.z: [null, 1.0]
  base.gravity.z: [null, 0]
