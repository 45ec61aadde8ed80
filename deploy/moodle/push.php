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
 * Sends the current user's practice answers at once. Their browser calls it in the background.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\connection;
use local_recourse\outbox;
use local_recourse\sender;
use local_recourse\unreachable_exception;

define('AJAX_SCRIPT', true);
require(__DIR__ . '/../../config.php');

$courseid = required_param('course', PARAM_INT);
require_login(null, false);
require_sesskey();
\core\session\manager::write_close(); // Otherwise the student's next page would wait for this one.
ignore_user_abort(true);

$connection = connection::get();
// During an outage these calls would only tie up the site's workers.
if ($connection && !get_config('local_recourse', 'problem') && $marks = outbox::practice_of($courseid, $USER->id)) {
    $connection->timeout = 5;
    try {
        (new sender($connection))->send($marks);
    } catch (unreachable_exception $e) {
        set_config('problem', $e->getMessage(), 'local_recourse');
    }
}
http_response_code(204);
