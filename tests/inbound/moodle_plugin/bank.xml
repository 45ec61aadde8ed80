<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented bank, with a question of every type that Moodle ships. -->
<quiz>
  <question type="category"><category><text>$course$/top/Fractions</text></category></question>
  <question type="multichoice">
    <name><text>single</text></name>
    <questiontext format="html"><text><![CDATA[Which is <b>half</b>? <img src="@@PLUGINFILE@@/picture.png" alt="A square">]]></text><file name="picture.png" path="/" encoding="base64">iVBORw0KGgoAAAANSUhEUgAAAGQAAABkAQAAAABYmaj5AAAAHUlEQVR42mP8z4AAH5kYkMEob5Q3yhvljfKozwMAtFACuHzKyesAAAAASUVORK5CYII=</file></questiontext>
    <single>true</single>
    <answer fraction="100"><text>2/4</text></answer>
    <answer fraction="0"><text>1/3</text></answer>
    <answer fraction="0"><text>3/4</text></answer>
    <tags><tag><text>easy</text></tag></tags>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="multichoice">
    <name><text>multiple</text></name>
    <questiontext format="html"><text><![CDATA[Which equal 1/2?]]></text></questiontext>
    <single>false</single>
    <answer fraction="50"><text>2/4</text></answer>
    <answer fraction="50"><text>3/6</text></answer>
    <answer fraction="-50"><text>1/3</text></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="truefalse">
    <name><text>truefalse</text></name>
    <questiontext format="html"><text><![CDATA[1/3 &lt; 1/2]]></text></questiontext>
    <answer fraction="100"><text>true</text></answer>
    <answer fraction="0"><text>false</text></answer>
  </question>
  <question type="shortanswer">
    <name><text>short</text></name>
    <questiontext format="html"><text><![CDATA[Name the top of a fraction.]]></text></questiontext>
    <answer fraction="100"><text>numerator</text></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="shortanswer">
    <name><text>short2</text></name>
    <questiontext format="html"><text><![CDATA[Name the bottom of a fraction.]]></text></questiontext>
    <answer fraction="100"><text>denominator</text></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="randomsamatch">
    <name><text>randomsamatch</text></name>
    <questiontext format="html"><text><![CDATA[Match each with its name.]]></text></questiontext>
    <choose>2</choose><subcats>0</subcats>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="matching">
    <name><text>match</text></name>
    <questiontext format="html"><text><![CDATA[Match the equal ones.]]></text></questiontext>
    <subquestion><text>1/2</text><answer><text>2/4</text></answer></subquestion>
    <subquestion><text>1/3</text><answer><text>2/6</text></answer></subquestion>
    <subquestion><text>1/4</text><answer><text>2/8</text></answer></subquestion>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="essay">
    <name><text>essay</text></name>
    <questiontext format="html"><text><![CDATA[Explain why 2/4 equals 1/2.]]></text></questiontext>
    <responseformat>plain</responseformat>
  </question>
  <question type="description">
    <name><text>description</text></name>
    <questiontext format="html"><text><![CDATA[Read each question with care.]]></text></questiontext>
  </question>
  <question type="category"><category><text>$course$/top/Numbers/Decimals</text></category></question>
  <question type="numerical">
    <name><text>numerical</text></name>
    <questiontext format="html"><text><![CDATA[Write half a metre as a decimal.]]></text></questiontext>
    <answer fraction="100"><text>0.5</text><tolerance>0</tolerance></answer>
    <units><unit><multiplier>1</multiplier><unit_name>m</unit_name></unit></units><unitgradingtype>0</unitgradingtype><showunits>0</showunits>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="calculated">
    <name><text>calculated</text></name>
    <questiontext format="html"><text><![CDATA[What is {a} times 10?]]></text></questiontext>
    <synchronize>0</synchronize><single>true</single><answernumbering>abc</answernumbering><shuffleanswers>1</shuffleanswers>
    <correctfeedback><text></text></correctfeedback><partiallycorrectfeedback><text></text></partiallycorrectfeedback><incorrectfeedback><text></text></incorrectfeedback>
    <answer fraction="100"><text>{a}*10</text><tolerance>0.01</tolerance><tolerancetype>1</tolerancetype><correctanswerformat>1</correctanswerformat><correctanswerlength>2</correctanswerlength><feedback><text></text></feedback></answer>
    <unitgradingtype>0</unitgradingtype><unitpenalty>0.1</unitpenalty><showunits>3</showunits><unitsleft>0</unitsleft>
    <dataset_definitions><dataset_definition><status><text>private</text></status><name><text>a</text></name><type>calculated</type><distribution><text>uniform</text></distribution><minimum><text>1</text></minimum><maximum><text>10</text></maximum><decimals><text>1</text></decimals><itemcount>2</itemcount>
    <dataset_items><dataset_item><number>1</number><value>2.4</value></dataset_item><dataset_item><number>2</number><value>3.7</value></dataset_item></dataset_items><number_of_items>2</number_of_items></dataset_definition></dataset_definitions>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="calculatedsimple">
    <name><text>calculatedsimple</text></name>
    <questiontext format="html"><text><![CDATA[What is {a} times 10?]]></text></questiontext>
    <synchronize>0</synchronize><single>true</single><answernumbering>abc</answernumbering><shuffleanswers>1</shuffleanswers>
    <correctfeedback><text></text></correctfeedback><partiallycorrectfeedback><text></text></partiallycorrectfeedback><incorrectfeedback><text></text></incorrectfeedback>
    <answer fraction="100"><text>{a}*10</text><tolerance>0.01</tolerance><tolerancetype>1</tolerancetype><correctanswerformat>1</correctanswerformat><correctanswerlength>2</correctanswerlength><feedback><text></text></feedback></answer>
    <unitgradingtype>0</unitgradingtype><unitpenalty>0.1</unitpenalty><showunits>3</showunits><unitsleft>0</unitsleft>
    <dataset_definitions><dataset_definition><status><text>private</text></status><name><text>a</text></name><type>calculated</type><distribution><text>uniform</text></distribution><minimum><text>1</text></minimum><maximum><text>10</text></maximum><decimals><text>1</text></decimals><itemcount>2</itemcount>
    <dataset_items><dataset_item><number>1</number><value>2.4</value></dataset_item><dataset_item><number>2</number><value>3.7</value></dataset_item></dataset_items><number_of_items>2</number_of_items></dataset_definition></dataset_definitions>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="calculatedmulti">
    <name><text>calculatedmulti</text></name>
    <questiontext format="html"><text><![CDATA[What is {a} times 10?]]></text></questiontext>
    <synchronize>0</synchronize><single>true</single><answernumbering>abc</answernumbering><shuffleanswers>1</shuffleanswers>
    <correctfeedback><text></text></correctfeedback><partiallycorrectfeedback><text></text></partiallycorrectfeedback><incorrectfeedback><text></text></incorrectfeedback>
    <answer fraction="100"><text>{={a}*10}</text><tolerance>0.01</tolerance><tolerancetype>1</tolerancetype><correctanswerformat>1</correctanswerformat><correctanswerlength>2</correctanswerlength><feedback><text></text></feedback></answer>
    <answer fraction="0"><text>{={a}*100}</text><tolerance>0.01</tolerance><tolerancetype>1</tolerancetype><correctanswerformat>1</correctanswerformat><correctanswerlength>2</correctanswerlength><feedback><text></text></feedback></answer>
    <unitgradingtype>0</unitgradingtype><unitpenalty>0.1</unitpenalty><showunits>3</showunits><unitsleft>0</unitsleft>
    <dataset_definitions><dataset_definition><status><text>private</text></status><name><text>a</text></name><type>calculated</type><distribution><text>uniform</text></distribution><minimum><text>1</text></minimum><maximum><text>10</text></maximum><decimals><text>1</text></decimals><itemcount>2</itemcount>
    <dataset_items><dataset_item><number>1</number><value>2.4</value></dataset_item><dataset_item><number>2</number><value>3.7</value></dataset_item></dataset_items><number_of_items>2</number_of_items></dataset_definition></dataset_definitions>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="cloze">
    <name><text>cloze</text></name>
    <questiontext format="html"><text><![CDATA[1/2 is {1:NUMERICAL:=0.5} and 1/4 is {1:NUMERICAL:=0.25}.]]></text></questiontext>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="gapselect">
    <name><text>gapselect</text></name>
    <questiontext format="html"><text><![CDATA[0.1 is a [[1]] and 0.01 is a [[2]].]]></text></questiontext>
    <selectoption><text>tenth</text><group>1</group></selectoption>
    <selectoption><text>hundredth</text><group>1</group></selectoption>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="ddwtos">
    <name><text>ddwtos</text></name>
    <questiontext format="html"><text><![CDATA[0.1 is a [[1]] and 0.01 is a [[2]].]]></text></questiontext>
    <dragbox><text>tenth</text><group>1</group></dragbox>
    <dragbox><text>hundredth</text><group>1</group></dragbox>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="ddimageortext">
    <name><text>ddimageortext</text></name>
    <questiontext format="html"><text><![CDATA[Put the smaller on the left.]]></text></questiontext>
    <file name="picture.png" path="/" encoding="base64">iVBORw0KGgoAAAANSUhEUgAAAGQAAABkAQAAAABYmaj5AAAAHUlEQVR42mP8z4AAH5kYkMEob5Q3yhvljfKozwMAtFACuHzKyesAAAAASUVORK5CYII=</file>
    <drag><no>1</no><text>0.1</text><draggroup>1</draggroup></drag><drop><text></text><no>1</no><choice>1</choice><xleft>30</xleft><ytop>10</ytop></drop>
    <drag><no>2</no><text>0.2</text><draggroup>1</draggroup></drag><drop><text></text><no>2</no><choice>2</choice><xleft>60</xleft><ytop>10</ytop></drop>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="ddmarker">
    <name><text>ddmarker</text></name>
    <questiontext format="html"><text><![CDATA[Mark the middle.]]></text></questiontext>
    <file name="picture.png" path="/" encoding="base64">iVBORw0KGgoAAAANSUhEUgAAAGQAAABkAQAAAABYmaj5AAAAHUlEQVR42mP8z4AAH5kYkMEob5Q3yhvljfKozwMAtFACuHzKyesAAAAASUVORK5CYII=</file>
    <drag><no>1</no><text>0.5</text><noofdrags>1</noofdrags></drag><drop><no>1</no><shape>circle</shape><coords>50,50;10</coords><choice>1</choice></drop>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="category"><category><text>$course$/top/Percentages</text></category></question>
  <question type="numerical">
    <name><text>percent10</text></name>
    <questiontext format="html"><text><![CDATA[What is 10% of 200?]]></text></questiontext>
    <answer fraction="100"><text>20</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="numerical">
    <name><text>percent20</text></name>
    <questiontext format="html"><text><![CDATA[What is 20% of 200?]]></text></questiontext>
    <answer fraction="100"><text>40</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="numerical">
    <name><text>percent30</text></name>
    <questiontext format="html"><text><![CDATA[What is 30% of 200?]]></text></questiontext>
    <answer fraction="100"><text>60</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="numerical">
    <name><text>percent40</text></name>
    <questiontext format="html"><text><![CDATA[What is 40% of 200?]]></text></questiontext>
    <answer fraction="100"><text>80</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="category"><category><text>$course$/top/Exam</text></category></question>
  <question type="numerical">
    <name><text>exam1</text></name>
    <questiontext format="html"><text><![CDATA[What is 1/4 of 80?]]></text></questiontext>
    <answer fraction="100"><text>20</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="numerical">
    <name><text>exam2</text></name>
    <questiontext format="html"><text><![CDATA[What is 2/4 of 80?]]></text></questiontext>
    <answer fraction="100"><text>40</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="numerical">
    <name><text>exam3</text></name>
    <questiontext format="html"><text><![CDATA[What is 3/4 of 80?]]></text></questiontext>
    <answer fraction="100"><text>60</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="category"><category><text>$course$/top/Times tables</text></category></question>
  <question type="numerical">
    <name><text>warmup</text></name>
    <questiontext format="html"><text><![CDATA[What is 6 times 9?]]></text></questiontext>
    <answer fraction="100"><text>54</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
  <question type="category"><category><text>$course$/top/Default for the course</text></category></question>
  <question type="numerical">
    <name><text>unsorted</text></name>
    <questiontext format="html"><text><![CDATA[What is 7 times 8?]]></text></questiontext>
    <answer fraction="100"><text>56</text><tolerance>0</tolerance></answer>
    <penalty>0.3333333</penalty><hint><text>Look again.</text></hint><hint><text>One more try.</text></hint>
  </question>
</quiz>
