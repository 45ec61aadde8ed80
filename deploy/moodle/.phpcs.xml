<?xml version="1.0"?>
<ruleset name="local_recourse">
  <description>Moodle's coding style, as far as PHP_CodeSniffer's own rules can check it.</description>
  <file>.</file>
  <arg name="extensions" value="php"/>
  <rule ref="PSR12">
    <!-- Moodle writes names in lower case, keeps braces on the line, writes "else if", and starts with its licence. -->
    <exclude name="Squiz.Classes.ValidClassName"/>
    <exclude name="PSR1.Methods.CamelCapsMethodName"/>
    <exclude name="PSR1.Files.SideEffects"/>
    <exclude name="PSR2.Classes.ClassDeclaration.OpenBraceNewLine"/>
    <exclude name="Squiz.Functions.MultiLineFunctionDeclaration.BraceOnSameLine"/>
    <exclude name="PSR2.ControlStructures.ElseIfDeclaration"/>
    <exclude name="PSR12.Files.FileHeader"/>
  </rule>
  <rule ref="Generic.Classes.OpeningBraceSameLine"/>
  <rule ref="Generic.Functions.OpeningFunctionBraceKernighanRitchie"/>
  <rule ref="Generic.Arrays.DisallowLongArraySyntax"/>
  <rule ref="Squiz.Commenting.FunctionComment.Missing"/>
  <rule ref="Generic.Files.LineLength">
    <exclude-pattern>lang/*</exclude-pattern>
    <properties>
      <property name="lineLimit" value="132"/>
      <property name="absoluteLineLimit" value="132"/>
    </properties>
  </rule>
</ruleset>
