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

namespace local_recourse\task;

use local_recourse\outbox;

/**
 * Looks over the running courses for changes that raised no event. Only what differs is sent.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class sweep extends \core\task\scheduled_task {
    /**
     * Returns the task's name.
     *
     * @return string
     */
    public function get_name() {
        return get_string('tasksweep', 'local_recourse');
    }

    /**
     * Runs the task.
     */
    public function execute() {
        global $DB;
        $running = $DB->get_fieldset_sql(
            'SELECT c.id
               FROM {course} c
               JOIN {local_recourse_course} r ON r.courseid = c.id
              WHERE c.enddate = 0 OR c.enddate > ?',
            [time() - 4 * WEEKSECS]
        );
        foreach ($running as $courseid) {
            outbox::mark_all($courseid, array_diff(outbox::KINDS, ['activity']), true);
        }
    }
}
