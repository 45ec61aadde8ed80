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

use local_recourse\outbox;

/**
 * What a person did in a course on one day (UTC), from the standard log. Reading it afterwards costs their pages nothing.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class activity extends base {
    /** The log's rows that show a person taking part, as themselves. */
    private const TAKING_PART = 'l.edulevel = 2 AND l.anonymous = 0 AND l.realuserid IS NULL AND l.userid > 0';

    /** A page writes its log when it ends, so a row can appear this long after its time. */
    private const LATE_SECONDS = 5 * MINSECS;

    /**
     * Marks the days that have new rows in the log.
     */
    public static function mark_recent(): void {
        $now = time();
        $since = (get_config('local_recourse', 'logreadto') ?: $now) - self::LATE_SECONDS;
        $bycourse = [];
        $recent = 'l.timecreated >= ? AND l.courseid IN (SELECT courseid FROM {local_recourse_course})';
        foreach (self::days($recent, [$since]) as $day) {
            $bycourse[$day->courseid][] = $day;
        }
        foreach ($bycourse as $courseid => $days) {
            outbox::mark_each($courseid, 'activity', $days, false);
        }
        set_config('logreadto', $now, 'local_recourse');
    }

    /**
     * Lists the days that the log still holds. One that Moodle has since cleaned away did happen, and is not withdrawn.
     *
     * @return iterable
     */
    public function all(): iterable {
        return self::days('l.courseid = ?', [$this->course->id]);
    }

    /**
     * Builds snapshots.
     *
     * @param \stdClass[] $things whose itemid is the number of days since 1970
     * @return array[]
     */
    public function build(array $things): array {
        global $DB;
        $people = array_flip($this->people());
        $usersbyday = $built = [];
        foreach ($things as $thing) {
            if (isset($people[$thing->userid])) {
                $usersbyday[$thing->itemid][] = $thing->userid;
            }
        }
        foreach ($usersbyday as $day => $userids) {
            [$users, $params] = $DB->get_in_or_equal($userids);
            $sql = "SELECT l.userid, l.timecreated, l.component, l.target, l.action
                      FROM {logstore_standard_log} l
                     WHERE l.courseid = ? AND l.timecreated >= ? AND l.timecreated < ? AND l.userid $users
                           AND " . self::TAKING_PART . '
                  ORDER BY l.id';
            foreach (self::rows($sql, [$this->course->id, $day * DAYSECS, ($day + 1) * DAYSECS, ...$params]) as $row) {
                $built["$row->userid:$day"]['log'][] = [(int) $row->timecreated, $row->component, $row->target, $row->action];
            }
        }
        return $built;
    }

    /**
     * Lists each course, person and day that has rows in the log.
     *
     * @param string $where
     * @param array $params
     * @return iterable
     */
    private static function days(string $where, array $params): iterable {
        $day = 'FLOOR(l.timecreated / ' . DAYSECS . ')';
        $sql = "SELECT DISTINCT l.courseid, l.userid, $day AS itemid
                  FROM {logstore_standard_log} l
                 WHERE $where AND " . self::TAKING_PART . '
              ORDER BY itemid';
        return self::rows($sql, $params);
    }
}
