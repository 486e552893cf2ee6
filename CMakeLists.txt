# colcon builds all of this. `pip install ./ros` builds only the interfaces, with SKBUILD set.
cmake_minimum_required(VERSION 3.20)
project(diayn_skills)

if(SKBUILD)
  include(ros/wheels.cmake)
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:action/ExecuteSkill.action"
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:action/Imitate.action"
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:action/RunTask.action"
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:msg/Catalogue.msg"
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:msg/Heartbeat.msg"
  "${CMAKE_CURRENT_SOURCE_DIR}/diayn_ros:msg/InferredSkill.msg"
  DEPENDENCIES geometry_msgs std_msgs)

if(NOT SKBUILD)
  ament_python_install_package(diayn_serving PACKAGE_DIR serving/diayn_serving)
  ament_python_install_package(diayn_training PACKAGE_DIR training/diayn_training)
  ament_python_install_package(diayn_ros)
  install(PROGRAMS ros/diayn-guard ros/diayn-node ros/diayn-sim DESTINATION lib/${PROJECT_NAME})
  install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
