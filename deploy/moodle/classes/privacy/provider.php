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

namespace local_recourse\privacy;

use core_privacy\local\metadata\collection;
use core_privacy\local\metadata\provider as metadata_provider;
use core_privacy\local\request\approved_contextlist;
use core_privacy\local\request\approved_userlist;
use core_privacy\local\request\contextlist;
use core_privacy\local\request\core_userlist_provider;
use core_privacy\local\request\transform;
use core_privacy\local\request\userlist;
use core_privacy\local\request\writer;
use local_recourse\practice;

/**
 * Exports and deletes what the plugin keeps about a person. Recourse has commands of its own for what it was sent.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class provider implements metadata_provider, \core_privacy\local\request\plugin\provider, core_userlist_provider {
    /** The tables that name a person in a course. */
    private const TABLES = ['local_recourse_practice', 'local_recourse_outbox', 'local_recourse_sent'];

    /**
     * Describes the personal data.
     *
     * @param collection $collection
     * @return collection
     */
    public static function get_metadata(collection $collection): collection {
        $described = fn(...$fields) => array_combine($fields, array_map(fn($field) => "privacy:metadata:$field", $fields));
        $collection->add_database_table(self::TABLES[0], $described('userid', 'timeanswered'), 'privacy:metadata:practice');
        $collection->add_database_table(self::TABLES[1], $described('userid', 'kind'), 'privacy:metadata:outbox');
        $collection->add_database_table(self::TABLES[2], $described('userid', 'kind'), 'privacy:metadata:sent');
        $collection->add_subsystem_link('core_question', [], 'privacy:metadata:core_question');
        $collection->add_subsystem_link('core_message', [], 'privacy:metadata:core_message');
        $sent = $described('userid', 'fullname', 'language', 'enrolment', 'answers', 'grades', 'activity');
        $collection->add_external_location_link('recourse', $sent, 'privacy:metadata:recourse');
        return $collection;
    }

    /**
     * Finds the courses in which a person has data.
     *
     * @param int $userid
     * @return contextlist
     */
    public static function get_contexts_for_userid(int $userid): contextlist {
        $contexts = new contextlist();
        foreach (self::TABLES as $table) {
            $contexts->add_from_sql(
                'SELECT x.id FROM {context} x JOIN {' . $table . '} t ON t.courseid = x.instanceid
                  WHERE x.contextlevel = :courselevel AND t.userid = :userid',
                ['courselevel' => CONTEXT_COURSE, 'userid' => $userid]
            );
        }
        return $contexts;
    }

    /**
     * Finds the people who have data in a course.
     *
     * @param userlist $userlist
     */
    public static function get_users_in_context(userlist $userlist) {
        $context = $userlist->get_context();
        foreach ($context->contextlevel == CONTEXT_COURSE ? self::TABLES : [] as $table) {
            $sql = 'SELECT userid FROM {' . $table . '} WHERE courseid = :courseid AND userid > 0';
            $userlist->add_from_sql('userid', $sql, ['courseid' => $context->instanceid]);
        }
    }

    /**
     * Exports a person's practice, and counts of what was and will be sent about them.
     *
     * @param approved_contextlist $contextlist
     */
    public static function export_user_data(approved_contextlist $contextlist) {
        global $DB;
        $userid = $contextlist->get_user()->id;
        $folder = get_string('pluginname', 'local_recourse');
        foreach ($contextlist as $context) {
            if ($context->contextlevel != CONTEXT_COURSE) {
                continue;
            }
            $own = ['courseid' => $context->instanceid, 'userid' => $userid];
            writer::with_context($context)->export_data([$folder], (object) [
                'sent' => $DB->count_records('local_recourse_sent', $own),
                'waiting' => $DB->count_records('local_recourse_outbox', $own),
            ]);
            foreach ($DB->get_records('local_recourse_practice', $own) as $record) {
                $path = [$folder, $record->id];
                $answered = $record->timeanswered ? transform::datetime($record->timeanswered) : null;
                writer::with_context($context)->export_data($path, (object) ['timeanswered' => $answered]);
                $options = practice::display_options();
                \core_question\privacy\provider::export_question_usage($userid, $context, $path, $record->usageid, $options, true);
            }
        }
    }

    /**
     * Deletes everyone's data in a course.
     *
     * @param \context $context
     */
    public static function delete_data_for_all_users_in_context(\context $context) {
        self::delete($context, []);
    }

    /**
     * Deletes one person's data.
     *
     * @param approved_contextlist $contextlist
     */
    public static function delete_data_for_user(approved_contextlist $contextlist) {
        foreach ($contextlist as $context) {
            self::delete($context, ['userid' => $contextlist->get_user()->id]);
        }
    }

    /**
     * Deletes some people's data in a course.
     *
     * @param approved_userlist $userlist
     */
    public static function delete_data_for_users(approved_userlist $userlist) {
        foreach ($userlist->get_userids() as $userid) {
            self::delete($userlist->get_context(), ['userid' => $userid]);
        }
    }

    /**
     * Deletes data in a course.
     *
     * @param \context $context
     * @param int[] $conditions by column
     */
    private static function delete(\context $context, array $conditions): void {
        global $DB;
        if ($context->contextlevel == CONTEXT_COURSE) {
            $conditions['courseid'] = $context->instanceid;
            practice::delete($conditions);
            $DB->delete_records('local_recourse_outbox', $conditions);
            $DB->delete_records('local_recourse_sent', $conditions);
        }
    }
}
