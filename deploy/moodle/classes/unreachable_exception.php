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

/**
 * Recourse did not acknowledge a request.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class unreachable_exception extends \moodle_exception {
    /**
     * Constructor.
     *
     * @param string $cause
     * @param bool $toolarge
     */
    public function __construct(
        string $cause,
        /** @var bool Whether a smaller request might get through. */
        public bool $toolarge = false
    ) {
        parent::__construct('unreachable', 'local_recourse', '', $cause);
    }
}
