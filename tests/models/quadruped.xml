<!-- A small four-legged robot with torque motors and no floor. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" damping="0.2" armature="0.01"/>
    <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.16"/>
    <motor ctrlrange="-20 20"/>
    <default class="hip"><joint range="-1 2"/></default>
    <default class="knee"><joint range="-2.6 -0.5"/></default>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.5">
      <freejoint/>
      <geom type="box" size="0.07 0.04" fromto="-0.2 0 0 0.2 0 0" mass="5"/>
      <body pos="0.17 0.11 0"><joint name="fl_hip" class="hip"/><geom/>
        <body pos="0 0 -0.16"><joint name="fl_knee" class="knee"/><geom/></body></body>
      <body pos="0.17 -0.11 0"><joint name="fr_hip" class="hip"/><geom/>
        <body pos="0 0 -0.16"><joint name="fr_knee" class="knee"/><geom/></body></body>
      <body pos="-0.17 0.11 0"><joint name="rl_hip" class="hip"/><geom/>
        <body pos="0 0 -0.16"><joint name="rl_knee" class="knee"/><geom/></body></body>
      <body pos="-0.17 -0.11 0"><joint name="rr_hip" class="hip"/><geom/>
        <body pos="0 0 -0.16"><joint name="rr_knee" class="knee"/><geom/></body></body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="fl_hip"/><motor joint="fl_knee"/><motor joint="fr_hip"/><motor joint="fr_knee"/>
    <motor joint="rl_hip"/><motor joint="rl_knee"/><motor joint="rr_hip"/><motor joint="rr_knee"/>
  </actuator>
  <keyframe>
    <key name="home" qpos="0 0 0.5 1 0 0 0 0.7 -1.4 0.7 -1.4 0.7 -1.4 0.7 -1.4"/>
  </keyframe>
</mujoco>
