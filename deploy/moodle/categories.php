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
 * Lets a teacher open categories of the question bank for practice.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\categories_form;
use local_recourse\courses;
use local_recourse\outbox;

require(__DIR__ . '/../../config.php');

$course = get_course(required_param('course', PARAM_INT));
$PAGE->set_url('/local/recourse/categories.php', ['course' => $course->id]);
require_login($course, false);
require_capability('local/recourse:openpractice', context_course::instance($course->id));
if (!courses::is_connected($course->id)) {
    throw new moodle_exception('notconnected', 'local_recourse');
}
$PAGE->set_pagelayout('incourse');
$PAGE->set_title(get_string('practicecategories', 'local_recourse'));
$PAGE->set_heading($course->fullname);

$opened = $DB->get_fieldset_select('local_recourse_opened', 'categoryid', 'courseid = ?', [$course->id]);
$form = new categories_form($PAGE->url, ['course' => $course, 'opened' => $opened]);
if ($data = $form->get_data()) {
    $chosen = array_keys(array_filter($data->open ?? []));
    $transaction = $DB->start_delegated_transaction();
    $DB->delete_records('local_recourse_opened', ['courseid' => $course->id]);
    $DB->insert_records('local_recourse_opened', array_map(fn($id) => ['courseid' => $course->id, 'categoryid' => $id], $chosen));
    outbox::mark_all($course->id, ['question', 'access']);
    $transaction->allow_commit();
    redirect($PAGE->url, get_string('categoriessaved', 'local_recourse', count($chosen)), null, 'success');
}

echo $OUTPUT->header(), $OUTPUT->heading(get_string('practicecategories', 'local_recourse'));
echo html_writer::tag('p', get_string('practicecategories_desc', 'local_recourse'));
$form->display();
echo $OUTPUT->footer();
