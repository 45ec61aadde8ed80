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

use local_recourse\connection;
use local_recourse\courses;
use local_recourse\sender;
use local_recourse\snapshot\activity;
use local_recourse\unreachable_exception;

/**
 * Sends what has changed.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class send extends \core\task\scheduled_task {
    /** How long one run goes on sending. */
    private const SECONDS = 240;

    /**
     * Returns the task's name.
     *
     * @return string
     */
    public function get_name() {
        return get_string('tasksend', 'local_recourse');
    }

    /**
     * Runs the task. An outage is not thrown, since Moodle would then wait longer and longer between runs.
     */
    public function execute() {
        courses::follow_settings();
        if (!$connection = connection::get()) {
            return;
        }
        courses::mark_due();
        activity::mark_recent();
        try {
            (new sender($connection))->drain(self::SECONDS);
            $problem = '';
        } catch (unreachable_exception $e) {
            mtrace($problem = $e->getMessage());
        }
        set_config('problem', $problem, 'local_recourse');
    }
}
