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
 * The courses that the administrator chose.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class courses {
    /** The table of connected courses. */
    private const TABLE = 'local_recourse_course';

    /**
     * Says whether a course is connected.
     *
     * @param int|null $courseid
     * @return bool
     */
    public static function is_connected(?int $courseid): bool {
        global $DB;
        return $courseid && $DB->record_exists(self::TABLE, ['courseid' => $courseid]);
    }

    /**
     * Returns the connected courses' ids.
     *
     * @return int[]
     */
    public static function connected(): array {
        global $DB;
        return $DB->get_fieldset_select(self::TABLE, 'courseid', '');
    }

    /**
     * Connects the courses that the settings now name, with their past, and disconnects the others.
     */
    public static function follow_settings(): void {
        global $DB;
        $connection = connection::get();
        if ($connection && $connection->intake_url() !== get_config('local_recourse', 'sentto')) {
            self::send_again();
            set_config('sentto', $connection->intake_url(), 'local_recourse');
        }
        $chosen = $connection ? self::chosen() : [];
        $connected = self::connected();
        foreach (array_diff($chosen, $connected) as $courseid) {
            $transaction = $DB->start_delegated_transaction();
            $DB->insert_record(self::TABLE, ['courseid' => $courseid]);
            outbox::mark_past($courseid);
            $transaction->allow_commit();
        }
        foreach (array_diff($connected, $chosen) as $courseid) {
            $DB->delete_records(self::TABLE, ['courseid' => $courseid]);
        }
    }

    /**
     * Sends every connected course afresh, for a Recourse that is new or was restored from a backup.
     */
    public static function send_again(): void {
        global $DB;
        $DB->set_field('local_recourse_sent', 'digest', '-');
        array_map([outbox::class, 'mark_past'], self::connected());
    }

    /**
     * Deletes all that the plugin keeps of a course. Recourse keeps what it was sent.
     *
     * @param int $courseid
     */
    public static function forget(int $courseid): void {
        global $DB;
        practice::delete(['courseid' => $courseid]);
        foreach (['course', 'outbox', 'sent', 'opened'] as $table) {
            $DB->delete_records("local_recourse_$table", ['courseid' => $courseid]);
        }
    }

    /**
     * Marks the courses in which something has opened or closed by the clock, which raises no event.
     */
    public static function mark_due(): void {
        global $DB;
        foreach ($DB->get_records_select(self::TABLE, 'timerecheck < ?', [time()]) as $due) {
            outbox::mark_all($due->courseid, ['course', 'member', 'access', 'grades']);
            self::recheck_at($due->courseid, null);
        }
    }

    /**
     * Stores the next time that something in a course opens or closes.
     *
     * @param int $courseid
     * @param int|null $time
     */
    public static function recheck_at(int $courseid, ?int $time): void {
        global $DB;
        $DB->set_field(self::TABLE, 'timerecheck', $time, ['courseid' => $courseid]);
    }

    /**
     * Returns the short names in the settings.
     *
     * @return string[]
     */
    public static function chosen_names(): array {
        return preg_split('/\s*\n\s*/', trim((string) get_config('local_recourse', 'courses')), -1, PREG_SPLIT_NO_EMPTY);
    }

    /**
     * Finds the courses that the settings name, or that lie anywhere under a chosen category.
     *
     * @return int[]
     */
    private static function chosen(): array {
        global $DB;
        $courseids = array_keys($DB->get_records_list('course', 'shortname', self::chosen_names(), '', 'id'));
        $chosen = explode(',', (string) get_config('local_recourse', 'categories'));
        $paths = $DB->get_records_menu('course_categories', null, '', 'id, path');
        $under = array_filter($paths, fn($path) => array_intersect(explode('/', trim($path, '/')), $chosen));
        $courseids = [...$courseids, ...array_keys($DB->get_records_list('course', 'category', array_keys($under), '', 'id'))];
        return array_diff(array_unique($courseids), [SITEID]);
    }
}
