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
 * Tells the administrator how sending is going, and lets them send everything again.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\courses;

require(__DIR__ . '/../../config.php');
require_once($CFG->libdir . '/adminlib.php');

admin_externalpage_setup('local_recourse_status');
if (data_submitted() && confirm_sesskey()) {
    courses::send_again();
    redirect($PAGE->url, get_string('sendagaindone', 'local_recourse'), null, 'success');
}

echo $OUTPUT->header(), $OUTPUT->heading(get_string('status', 'local_recourse'));
if ($problem = get_config('local_recourse', 'problem')) {
    echo $OUTPUT->notification(s($problem), 'error', false);
}
foreach (courses::chosen_names() as $name) {
    if (!$DB->record_exists('course', ['shortname' => $name])) {
        echo $OUTPUT->notification(get_string('unknowncourse', 'local_recourse', s($name)), 'warning', false);
    }
}
$lastrun = get_config('local_recourse', 'logreadto');
echo html_writer::alist([
    get_string('statuscourses', 'local_recourse', count(courses::connected())),
    get_string('statuswaiting', 'local_recourse', $DB->count_records('local_recourse_outbox')),
    get_string('statusfailed', 'local_recourse', $DB->count_records_select('local_recourse_outbox', 'timeretry > 0')),
    get_string('statuslastrun', 'local_recourse', $lastrun ? userdate($lastrun) : get_string('never')),
]);
echo html_writer::tag('p', get_string('sendagain_desc', 'local_recourse'));
echo $OUTPUT->single_button($PAGE->url, get_string('sendagain', 'local_recourse'));
echo $OUTPUT->footer();
