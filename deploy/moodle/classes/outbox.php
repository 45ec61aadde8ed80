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
 * The durable list of what is still to be sent.
 *
 * A mark only names a thing, whose snapshot is built when it is sent. Marks are never updated by a page, so pages do
 * not wait for each other, and a change during sending leaves a mark of its own.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class outbox {
    /** The kinds of snapshot, in the order in which a course's past is sent. */
    public const KINDS = ['course', 'member', 'question', 'access', 'attempt', 'practice', 'grades', 'activity'];

    /** The table of marks. */
    private const TABLE = 'local_recourse_outbox';

    /**
     * Marks some of one person's things.
     *
     * @param int $courseid
     * @param int $userid
     * @param int[] $itemids by kind; 0 where a person has only one of that kind
     */
    public static function mark(int $courseid, int $userid, array $itemids): void {
        global $DB;
        $marks = [];
        foreach ($itemids as $kind => $itemid) {
            $marks[] = compact('courseid', 'kind', 'userid', 'itemid');
        }
        $DB->insert_records(self::TABLE, $marks);
    }

    /**
     * Marks everything of these kinds in a course.
     *
     * @param int $courseid
     * @param string[] $kinds
     * @param bool $past whether it is no news
     */
    public static function mark_all(int $courseid, array $kinds, bool $past = false): void {
        global $DB;
        $marks = array_map(fn($kind) => ['courseid' => $courseid, 'kind' => $kind, 'past' => (int) $past], $kinds);
        $DB->insert_records(self::TABLE, $marks);
    }

    /**
     * Marks a course's whole past.
     *
     * @param int $courseid
     */
    public static function mark_past(int $courseid): void {
        self::mark_all($courseid, self::KINDS, true);
    }

    /**
     * Marks a list of things of one kind.
     *
     * @param int $courseid
     * @param string $kind
     * @param iterable $things each with a userid and an itemid
     * @param bool $past whether they are no news
     */
    public static function mark_each(int $courseid, string $kind, iterable $things, bool $past): void {
        global $DB;
        $common = ['courseid' => $courseid, 'kind' => $kind, 'past' => (int) $past];
        $marks = [];
        foreach ($things as $thing) {
            $marks[snapshot\base::key($thing)] = $common + ['userid' => $thing->userid, 'itemid' => $thing->itemid];
        }
        $DB->insert_records(self::TABLE, $marks);
    }

    /**
     * Returns the oldest mark, news first, with others of its course and kind.
     *
     * @param int $limit
     * @return \stdClass[] by id
     */
    public static function next(int $limit): array {
        global $DB;
        $oldest = $DB->get_records_select(self::TABLE, 'timeretry <= ?', [time()], 'past, id', '*', 0, 1);
        if (!$first = reset($oldest)) {
            return [];
        }
        $alike = 'past = ? AND courseid = ? AND kind = ? AND timeretry <= ? AND itemid IS ';
        $alike .= $first->itemid === null ? 'NULL' : 'NOT NULL';
        $params = [$first->past, $first->courseid, $first->kind, time()];
        return $DB->get_records_select(self::TABLE, $alike, $params, 'past, id', '*', 0, $first->itemid === null ? 0 : $limit);
    }

    /**
     * Returns the marks of one student's practice answers in a course.
     *
     * @param int $courseid
     * @param int $userid
     * @return \stdClass[] by id
     */
    public static function practice_of(int $courseid, int $userid): array {
        global $DB;
        return $DB->get_records(self::TABLE, ['userid' => $userid, 'kind' => 'practice', 'courseid' => $courseid]);
    }

    /**
     * Removes marks that have been dealt with.
     *
     * @param \stdClass[] $marks
     */
    public static function remove(array $marks): void {
        global $DB;
        foreach (array_chunk(array_column($marks, 'id'), 1000) as $ids) {
            $DB->delete_records_list(self::TABLE, 'id', $ids);
        }
    }

    /**
     * Sets a mark aside for an hour, so that one broken thing does not hold up the rest.
     *
     * @param \stdClass $mark
     */
    public static function postpone(\stdClass $mark): void {
        global $DB;
        $DB->set_field(self::TABLE, 'timeretry', time() + HOURSECS, ['id' => $mark->id]);
    }
}
