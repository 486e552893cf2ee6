<!-- A three-joint arm with position servos, on a table. -->
<mujoco model="arm">
  <compiler angle="radian"/>
  <default>
    <joint damping="1" armature="0.02"/>
    <geom type="capsule" size="0.02"/>
    <position kp="80" kv="2" forcerange="-10 10"/>
  </default>
  <worldbody>
    <geom name="table" type="plane" size="1 1 0.1"/>
    <body name="turret" pos="0 0 0.05">
      <joint name="pan" axis="0 0 1" range="-2 2"/>
      <geom fromto="0 0 0 0 0 0.1"/>
      <body name="upper" pos="0 0 0.1">
        <joint name="shoulder" axis="0 1 0" range="-1.6 1.6"/>
        <geom fromto="0 0 0 0 0 0.25"/>
        <body name="lower" pos="0 0 0.25">
          <joint name="elbow" axis="0 1 0" range="-1.5 1.5"/>
          <geom fromto="0 0 0 0.25 0 0"/>
          <site name="tool" pos="0.25 0 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="pan"/><position joint="shoulder"/><position joint="elbow"/>
  </actuator>
</mujoco>
