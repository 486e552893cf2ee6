<!-- The skill node and its guard, for a robot whose drivers are running already. -->
<launch>
  <arg name="model" description="A bundle's folder, a repository, or builtin:NAME"/>
  <arg name="namespace" default=""/>
  <arg name="params_file" default="$(dirname)/../config/defaults.yaml"/>
  <arg name="use_sim_time" default="false"/>
  <arg name="autostart" default="true" description="Configure and activate at once"/>
  <arg name="shadow" default="false" description="Run everything, and command nothing"/>
  <arg name="commands" default="commands" description="The controller's command topic"/>

  <node pkg="diayn_skills" exec="diayn-guard" name="diayn_guard" namespace="$(var namespace)" output="screen" unless="$(var shadow)">
    <remap from="commands" to="$(var commands)"/>
  </node>
  <node pkg="diayn_skills" exec="diayn-node" name="diayn" namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="model" value="$(var model)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="autostart" value="$(var autostart)"/>
    <param name="shadow" value="$(var shadow)"/>
    <remap from="commands" to="$(var commands)"/>
  </node>
</launch>
