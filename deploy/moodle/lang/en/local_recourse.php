<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

/**
 * English strings.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$string['asyourself'] = 'Return to your own account and role before opening Recourse.';
$string['backtoplan'] = 'Back to my study plan';
$string['categories'] = 'Course categories';
$string['categories_desc'] = 'Every course in these categories, or in those below them, is connected and its past is sent.';
$string['categoriessaved'] = 'Categories open for practice: {$a}.';
$string['connection'] = 'Recourse address';
$string['connection_desc'] = 'Paste the <code>plugin_address</code> that <code>recourse source add</code> printed. It includes the secret.';
$string['connectioninvalid'] = 'Paste the whole address, which looks like https://recourse.example.edu/ingest/campus?secret=…';
$string['courses'] = 'Other courses';
$string['courses_desc'] = 'The short names of further courses to connect, one on each line.';
$string['nextquestion'] = 'Next question';
$string['notconnected'] = 'This course is not connected to Recourse.';
$string['noteblocked'] = 'Messaging is off on this site, or this teacher may not message this student.';
$string['noteclaim'] = 'The note needs "{$a}", as text.';
$string['notestudent'] = 'The recipient is not enrolled in this course.';
$string['noteteacher'] = 'The sender does not teach this course.';
$string['notetoken'] = 'The token is missing, has expired, or was not signed for this site\'s connection.';
$string['open'] = 'Open Recourse';
$string['pluginname'] = 'Recourse';
$string['practice'] = 'Practice';
$string['practicecategories'] = 'Questions for practice';
$string['practicecategories_desc'] = 'Students can practise the questions that they have finished with and may already review. Tick a category to let them practise all of it, with those below it. A question stays closed while a hidden, coming or open graded quiz has it or could draw it.';
$string['practiceposition'] = 'Practice: question {$a->number} of {$a->count}';
$string['practicerefused'] = 'This question is not open to you for practice.';
$string['privacy:metadata:activity'] = 'When the person took part in the course, and in which kind of activity.';
$string['privacy:metadata:answers'] = 'The person\'s responses in quizzes and practice, and their marks.';
$string['privacy:metadata:core_message'] = 'A teacher\'s note is sent as a message.';
$string['privacy:metadata:core_question'] = 'The question engine stores practice answers.';
$string['privacy:metadata:enrolment'] = 'The person\'s roles, groups, dates and attempt limits, and what they can open.';
$string['privacy:metadata:fullname'] = 'The person\'s name.';
$string['privacy:metadata:grades'] = 'The person\'s grades, hand-ins and course completion.';
$string['privacy:metadata:kind'] = 'The kind of record, such as a quiz attempt.';
$string['privacy:metadata:language'] = 'The person\'s language.';
$string['privacy:metadata:outbox'] = 'The records that are still to be sent to Recourse.';
$string['privacy:metadata:practice'] = 'The questions that a student has practised.';
$string['privacy:metadata:recourse'] = 'Records of connected courses are sent to Recourse, which proposes study plans.';
$string['privacy:metadata:sent'] = 'The records that were sent to Recourse.';
$string['privacy:metadata:timeanswered'] = 'When the question was answered.';
$string['privacy:metadata:userid'] = 'The person\'s id.';
$string['recourse:learn'] = 'See one\'s own study plan, and practise';
$string['recourse:openpractice'] = 'Open question categories for practice';
$string['recourse:teach'] = 'See the whole class in Recourse, and send notes';
$string['sendagain'] = 'Send everything again';
$string['sendagain_desc'] = 'If Recourse was restored from a backup, send everything again. Nothing is counted twice.';
$string['sendagaindone'] = 'Everything will be sent again, from the next run of cron.';
$string['status'] = 'Recourse status';
$string['statuscourses'] = 'Connected courses: {$a}';
$string['statusfailed'] = 'Changes that could not be sent, which the task log explains: {$a}';
$string['statuslastrun'] = 'Last run by cron: {$a}';
$string['statuswaiting'] = 'Changes waiting to be sent: {$a}';
$string['studyplan'] = 'My study plan';
$string['tasksend'] = 'Send changes to Recourse';
$string['tasksweep'] = 'Look for changes that Recourse has missed';
$string['unknowncourse'] = 'No course has the short name "{$a}".';
$string['unreachable'] = 'Recourse did not take the request: {$a}';
