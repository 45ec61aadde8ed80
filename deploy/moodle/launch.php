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
 * Takes a teacher or a student from the course's menu to their page in Recourse.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\connection;
use local_recourse\courses;
use local_recourse\snapshot\member;

require(__DIR__ . '/../../config.php');

$course = get_course(required_param('course', PARAM_INT));
$PAGE->set_url('/local/recourse/launch.php', ['course' => $course->id]);
require_login($course, false);
$context = context_course::instance($course->id);

$connection = connection::get();
if (!$connection || !courses::is_connected($course->id)) {
    throw new moodle_exception('notconnected', 'local_recourse');
}
if (\core\session\manager::is_loggedinas() || is_role_switched($course->id)) {
    throw new moodle_exception('asyourself', 'local_recourse');
}
$teaches = has_capability('local/recourse:teach', $context);
if (!$teaches && !is_enrolled($context, $USER, 'local/recourse:learn', true)) {
    throw new required_capability_exception($context, 'local/recourse:learn', 'nopermissions', '');
}

$member = new member($course);
$member->follow($USER->id);
$token = $connection->sign('recourse-launch', [
    'sub' => (string) $USER->id,
    'name' => fullname($USER),
    'role' => $teaches ? 'teacher' : 'student',
    'course' => (string) $course->id,
    'groups' => $member->groups($USER->id)[$USER->id] ?? [],
    'owngroupsonly' => $member->sees_own_groups_only($USER->id),
    'language' => current_language(),
]);

$PAGE->set_pagelayout('redirect');
$PAGE->set_cacheable(false);
$PAGE->set_title(get_string('pluginname', 'local_recourse'));
echo $OUTPUT->header();
echo $OUTPUT->render_from_template('local_recourse/launch', ['action' => $connection->launch_url(), 'token' => $token]);
echo $OUTPUT->footer();
