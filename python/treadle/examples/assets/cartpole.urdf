<?xml version="1.0"?>
<!--
  A cart on a rail along Y, carrying two poles, one on the tip of the other. Z is up, and both
  poles are upright at zero. They stand off along X so that they swing clear of the cart and of
  each other. Each inertial is that of the link's collision box at a density of 100.
-->
<robot name="cartpole">
  <material name="steel"><color rgba="0.62 0.65 0.7 1"/></material>
  <material name="blue"><color rgba="0.16 0.42 0.8 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.12 1"/></material>
  <material name="yellow"><color rgba="0.98 0.78 0.2 1"/></material>

  <link name="rail">
    <inertial>
      <mass value="2.88"/>
      <inertia ixx="15.360864" ixy="0" ixz="0" iyy="0.001728" iyz="0" izz="15.360864"/>
    </inertial>
    <collision>
      <geometry><box size="0.06 8 0.06"/></geometry>
    </collision>
    <visual>
      <geometry><box size="0.06 8 0.06"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="slide" type="prismatic">
    <parent link="rail"/>
    <child link="cart"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.7" upper="3.7" effort="1000" velocity="100"/>
  </joint>

  <link name="cart">
    <inertial>
      <mass value="3.6"/>
      <inertia ixx="0.135" ixy="0" ixz="0" iyy="0.039" iyz="0" izz="0.12"/>
    </inertial>
    <collision>
      <geometry><box size="0.2 0.6 0.3"/></geometry>
    </collision>
    <visual>
      <geometry><box size="0.2 0.6 0.3"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="lower_hinge" type="continuous">
    <parent link="cart"/>
    <child link="lower_pole"/>
    <origin xyz="0.14 0 0"/>
    <axis xyz="1 0 0"/>
  </joint>

  <link name="lower_pole">
    <inertial>
      <origin xyz="0 0 0.5"/>
      <mass value="0.36"/>
      <inertia ixx="0.030108" ixy="0" ixz="0" iyy="0.030108" iyz="0" izz="0.000216"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.5"/>
      <geometry><box size="0.06 0.06 1"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.5"/>
      <geometry><box size="0.06 0.06 1"/></geometry>
      <material name="orange"/>
    </visual>
    <visual>
      <origin rpy="0 1.5707963268 0"/>
      <geometry><cylinder radius="0.06" length="0.08"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="upper_hinge" type="continuous">
    <parent link="lower_pole"/>
    <child link="upper_pole"/>
    <origin xyz="0.08 0 1"/>
    <axis xyz="1 0 0"/>
  </joint>

  <link name="upper_pole">
    <inertial>
      <origin xyz="0 0 0.5"/>
      <mass value="0.36"/>
      <inertia ixx="0.030108" ixy="0" ixz="0" iyy="0.030108" iyz="0" izz="0.000216"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.5"/>
      <geometry><box size="0.06 0.06 1"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.5"/>
      <geometry><box size="0.06 0.06 1"/></geometry>
      <material name="yellow"/>
    </visual>
    <visual>
      <origin xyz="-0.04 0 0" rpy="0 1.5707963268 0"/>
      <geometry><cylinder radius="0.06" length="0.16"/></geometry>
      <material name="steel"/>
    </visual>
  </link>
</robot>
