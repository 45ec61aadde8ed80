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
 * A quiz attempt. Previews are left out.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class attempt extends usage {
    /**
     * Lists the course's attempts.
     *
     * @return iterable
     */
    protected function existing(): iterable {
        $sql = 'SELECT a.userid, a.id AS itemid
                  FROM {quiz_attempts} a
                  JOIN {quiz} q ON q.id = a.quiz
                 WHERE q.course = ? AND a.preview = 0
              ORDER BY a.userid, a.id';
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
        [$in, $params] = $DB->get_in_or_equal(array_column($things, 'itemid'));
        $attempts = $DB->get_records_sql(
            "SELECT a.*, q.sumgrades AS maxmarks, cm.id AS cmid
               FROM {quiz_attempts} a
               JOIN {quiz} q ON q.id = a.quiz
               JOIN {modules} m ON m.name = 'quiz'
               JOIN {course_modules} cm ON cm.module = m.id AND cm.instance = q.id
              WHERE a.id $in AND a.preview = 0",
            $params
        );
        $questions = $this->questions(array_column($attempts, 'uniqueid'));
        $built = [];
        foreach ($attempts as $attempt) {
            $built["$attempt->userid:$attempt->id"] = [
                'quiz' => (int) $attempt->cmid,
                'number' => (int) $attempt->attempt,
                'state' => $attempt->state,
                'started' => self::optional($attempt->timestart),
                'finished' => self::optional($attempt->timefinish),
                'marks' => self::decimal($attempt->sumgrades),
                'max_marks' => (float) $attempt->maxmarks,
                'questions' => $questions[$attempt->uniqueid] ?? [],
            ];
        }
        return $built;
    }
}
