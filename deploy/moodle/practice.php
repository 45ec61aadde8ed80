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
 * The practice page. It shows the first of a list of questions, then Moodle's feedback, then goes on to the next.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\practice;

require(__DIR__ . '/../../config.php');

$course = get_course(required_param('course', PARAM_INT));
$entryids = array_map('intval', explode(',', required_param('questions', PARAM_SEQUENCE)));
$position = min(max(optional_param('at', 0, PARAM_INT), 0), count($entryids) - 1);
$id = optional_param('id', 0, PARAM_INT);

$url = new moodle_url('/local/recourse/practice.php', ['course' => $course->id, 'questions' => implode(',', $entryids)]);
$PAGE->set_url($url, ['at' => $position]);
require_login($course, false);
$PAGE->set_pagelayout('incourse');
$PAGE->set_secondary_navigation(false);
$PAGE->add_body_class('limitedwidth');
$PAGE->set_title(get_string('practice', 'local_recourse'));
$PAGE->set_heading($course->fullname);

$plan = new moodle_url('/local/recourse/launch.php', ['course' => $course->id]);
$islast = $position === count($entryids) - 1;
$onward = html_writer::link(
    $islast ? $plan : new moodle_url($url, ['at' => $position + 1]),
    get_string($islast ? 'backtoplan' : 'nextquestion', 'local_recourse'),
    ['class' => 'btn btn-primary', 'id' => 'local-recourse-onward']
);
$heading = get_string('practiceposition', 'local_recourse', ['number' => $position + 1, 'count' => count($entryids)]);

$entryid = $entryids[$position];
$practice = null;
if (practice::is_allowed($course, $entryid)) {
    $practice = $id
        ? practice::find(['id' => $id, 'courseid' => $course->id, 'entryid' => $entryid])
        : practice::start($course->id, $entryid);
}
if (!$practice) {
    http_response_code(403);
    echo $OUTPUT->header(), $OUTPUT->heading($heading);
    echo $OUTPUT->notification(get_string('practicerefused', 'local_recourse'), 'info', false), $onward, $OUTPUT->footer();
    exit;
}

$here = new moodle_url($url, ['at' => $position, 'id' => $practice->record->id]);
if ($id && data_submitted()) {
    require_sesskey();
    $practice->process_response();
    redirect($here);
}

$answered = (bool) $practice->record->timeanswered;
$push = new moodle_url('/local/recourse/push.php', ['course' => $course->id, 'sesskey' => sesskey()]);
$headhtml = $practice->usage->render_question_head_html(practice::SLOT);
question_engine::initialise_js();

echo $OUTPUT->header(), $headhtml, $OUTPUT->heading($heading);
echo $OUTPUT->render_from_template('local_recourse/practice', [
    'action' => $here->out(false),
    'sesskey' => sesskey(),
    'slot' => practice::SLOT,
    'question' => $practice->usage->render_question(practice::SLOT, practice::display_options(), (string) ($position + 1)),
    'push' => $answered ? $push->out(false) : null,
    'onward' => $answered ? $onward : null,
    'plan' => $answered && $islast ? null : $plan->out(false),
]);
echo $OUTPUT->footer();
