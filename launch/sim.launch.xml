<!-- The skill node, driving the bundle's own robot in MuJoCo. -->
<launch>
  <arg name="model" default="builtin:half-cheetah" description="A bundle's folder, a repository, or builtin:NAME"/>
  <arg name="namespace" default=""/>
  <arg name="params_file" default="$(dirname)/../config/defaults.yaml"/>

  <node pkg="diayn_skills" exec="diayn-sim" name="diayn_sim" namespace="$(var namespace)" output="screen">
    <param name="model" value="$(var model)" type="str"/>
  </node>
  <include file="$(dirname)/node.launch.xml">
    <arg name="model" value="$(var model)"/>
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="params_file" value="$(var params_file)"/>
  </include>
</launch>
