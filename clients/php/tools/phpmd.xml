<?xml version="1.0"?>
<ruleset name="memlease">
  <rule ref="rulesets/cleancode.xml/UndefinedVariable"/>
  <rule ref="rulesets/cleancode.xml/DuplicatedArrayKey"/>
  <rule ref="rulesets/unusedcode.xml/UnusedLocalVariable"/>
  <rule ref="rulesets/unusedcode.xml/UnusedPrivateField"/>
</ruleset>
