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

namespace local_recourse\snapshot;

/**
 * An answer on the practice page.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class practice extends usage {
    /**
     * Lists the course's practice answers.
     *
     * @return iterable
     */
    protected function existing(): iterable {
        $sql = 'SELECT userid, id AS itemid FROM {local_recourse_practice} WHERE courseid = ? AND timeanswered IS NOT NULL';
        return self::rows($sql, [$this->course->id]);
    }

    /**
     * Builds snapshots.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        global $DB;
        $records = $DB->get_records_list('local_recourse_practice', 'id', array_column($things, 'itemid'));
        $questions = $this->questions(array_column($records, 'usageid'));
        $built = [];
        foreach ($records as $record) {
            $built["$record->userid:$record->id"] = ['questions' => $questions[$record->usageid] ?? []];
        }
        return $built;
    }
}
