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

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/gradelib.php');

/**
 * A student's row of the gradebook, their hand-ins, and whether they completed the course.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class grades extends base {
    /**
     * Builds snapshots.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        global $DB;
        if (!$userids = array_intersect(array_column($things, 'userid'), $this->people())) {
            return [];
        }
        if (grade_needs_regrade_final_grades($this->course->id)) {
            grade_regrade_final_grades($this->course->id);
        }
        [$users, $params] = $DB->get_in_or_equal($userids);
        $params = [$this->course->id, ...$params];
        $sql = "SELECT userid, timecompleted FROM {course_completions} WHERE course = ? AND userid $users";
        $completed = $DB->get_records_sql_menu($sql, $params);
        $grades = $this->grades($users, $params);
        $handins = $this->hand_ins($users, $params);
        $built = [];
        foreach ($userids as $userid) {
            $built["$userid:0"] = [
                'grades' => $grades[$userid] ?? [],
                'hand_ins' => $handins[$userid] ?? [],
                'completed' => self::optional($completed[$userid] ?? 0),
                'course_ended' => $this->course->enddate < time() ? self::optional($this->course->enddate) : null,
            ];
        }
        return $built;
    }

    /**
     * Lists the grades in activities, in items kept by hand, and for the course.
     *
     * @param string $users the condition on the user's id
     * @param array $params the course's id, and those of the condition
     * @return array[] by user
     */
    private function grades(string $users, array $params): array {
        $sql = "SELECT g.userid, g.finalgrade, g.overridden, g.excluded, g.timecreated, g.timemodified, g.rawgrademin,
                       g.rawgrademax, i.id, i.itemtype, i.itemname, i.itemnumber, i.grademin, i.grademax, i.gradepass, cm.id AS cmid
                  FROM {grade_items} i
                  JOIN {grade_grades} g ON g.itemid = i.id
             LEFT JOIN {modules} m ON m.name = i.itemmodule
             LEFT JOIN {course_modules} cm ON cm.module = m.id AND cm.instance = i.iteminstance
                 WHERE i.courseid = ? AND g.userid $users AND g.finalgrade IS NOT NULL
                       AND i.itemtype <> 'category' AND i.outcomeid IS NULL
              ORDER BY i.id";
        $grades = [];
        foreach (self::rows($sql, $params) as $row) {
            // A total's range is each student's own, since it leaves out the items that they have no grade in.
            $total = $row->itemtype === 'course';
            $grades[$row->userid][] = [
                'item' => (int) $row->id,
                'type' => $row->itemtype,
                'name' => $this->plain($row->itemname),
                'module' => self::optional($row->cmid),
                'number' => (int) $row->itemnumber,
                'grade' => (float) $row->finalgrade,
                'min' => (float) ($total ? $row->rawgrademin : $row->grademin),
                'max' => (float) ($total ? $row->rawgrademax : $row->grademax),
                'pass' => (float) $row->gradepass ?: null,
                'overridden' => (bool) $row->overridden,
                'excluded' => (bool) $row->excluded,
                'submitted' => self::optional($row->timecreated),
                'graded' => self::optional($row->timemodified),
            ];
        }
        return $grades;
    }

    /**
     * Lists the assignments that are handed in. Moodle keeps a row for each member of a group that hands in.
     *
     * @param string $users the condition on the user's id
     * @param array $params the course's id, and those of the condition
     * @return array[] by user
     */
    private function hand_ins(string $users, array $params): array {
        $sql = "SELECT s.userid, s.timemodified, cm.id
                  FROM {course_modules} cm
                  JOIN {modules} m ON m.id = cm.module AND m.name = 'assign'
                  JOIN {assign_submission} s ON s.assignment = cm.instance AND s.status = 'submitted'
                 WHERE cm.course = ? AND s.userid $users
              ORDER BY s.id";
        $handins = [];
        foreach (self::rows($sql, $params) as $row) {
            $handins[$row->userid][] = ['module' => (int) $row->id, 'time' => (int) $row->timemodified];
        }
        return $handins;
    }
}
