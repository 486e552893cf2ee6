<!-- The skill node, for a robot whose drivers are running already. -->
<launch>
  <arg name="model" description="A bundle's folder, or builtin:NAME"/>
  <arg name="namespace" default=""/>
  <arg name="autostart" default="true" description="Configure and activate at once"/>
  <arg name="commands" default="commands" description="The controller's command topic"/>

  <node pkg="diayn_skills" exec="diayn-node" name="diayn" namespace="$(var namespace)" output="screen">
    <param name="model" value="$(var model)" type="str"/>
    <param name="autostart" value="$(var autostart)"/>
    <remap from="commands" to="$(var commands)"/>
  </node>
</launch>
