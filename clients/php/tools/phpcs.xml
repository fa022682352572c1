<?xml version="1.0"?>
<ruleset name="memlease">
  <file>../bench</file>
  <file>../composer</file>
  <file>../tests</file>
  <file>../tools</file>
  <arg name="extensions" value="php"/>
  <rule ref="PSR12"/>
  <rule ref="Generic.PHP.RequireStrictTypes"/>
  <!-- These are scripts. -->
  <rule ref="PSR1.Files.SideEffects">
    <exclude-pattern>*/(bench|tools)/*</exclude-pattern>
  </rule>
</ruleset>
