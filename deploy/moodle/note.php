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
 * Takes a note that Recourse signed, and sends it as a message from its teacher. The signature stands in for a login.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\connection;
use local_recourse\note;

define('NO_MOODLE_COOKIES', true);
define('AJAX_SCRIPT', true);
require(__DIR__ . '/../../config.php');

$PAGE->set_context(context_system::instance());
$claims = connection::get()?->verify('recourse-note', optional_param('token', '', PARAM_RAW));
$answer = $claims ? note::deliver($claims) : note::refuse(401, 'notetoken');
[$status, $reply, $refusal] = array_pad($answer, 3, null);

http_response_code($status);
if ($refusal) {
    header("Recourse-Refusal: $refusal"); // So that Recourse can say why in the teacher's language.
}
header('Content-Type: application/json');
echo json_encode($reply);
