# The node's defaults. Copy this file, and pass the copy to the launch files as params_file:=.
/**/diayn:
  ros__parameters:
    stale_periods: 2.5
    guard_timeout_s: 0.075
    imu_rpy: [0.0, 0.0, 0.0]
