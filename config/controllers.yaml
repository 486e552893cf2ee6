# ros2_control's forward command controllers, for a bundle with these three joints. Load the one
# that matches the bundle's command mode; `diayn inspect` gives both the mode and the joints.
#
#   ros2 launch diayn_skills node.launch.xml model:=MODEL commands:=position_controller/commands
#
# In position mode the hardware closes the PD loop: give it the bundle's kp, kd and effort limits.
# Neither controller has a command timeout, so keep diayn-guard running.
controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    position_controller:
      type: forward_command_controller/ForwardCommandController
    effort_controller:
      type: forward_command_controller/ForwardCommandController

position_controller:
  ros__parameters:
    joints: [elbow, shoulder, pan]
    interface_name: position

effort_controller:
  ros__parameters:
    joints: [elbow, shoulder, pan]
    interface_name: effort

# Pass this file as params_file:=, so that the node commands in the controller's order.
/**/diayn:
  ros__parameters:
    command_joints: [elbow, shoulder, pan]
