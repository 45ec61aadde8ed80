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

namespace local_recourse;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/adminlib.php');

/**
 * The setting that takes the source's address. It is saved only if Recourse answers there.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class connection_setting extends \admin_setting_configpasswordunmask {
    /**
     * Tries the address.
     *
     * @param string $data
     * @return true|string true, or what is wrong
     */
    public function validate($data) {
        if ($data === '' || $data === $this->get_setting()) {
            return true;
        }
        if (!$connection = connection::parse($data)) {
            return get_string('connectioninvalid', 'local_recourse');
        }
        try {
            $connection->timeout = 10;
            $connection->post([]);
        } catch (unreachable_exception $e) {
            return s($e->getMessage());
        }
        return true;
    }
}
