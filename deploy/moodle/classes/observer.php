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

use core\event\base;

/**
 * Marks what an event may have changed. Nothing here builds a snapshot or calls Recourse.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class observer {
    /**
     * Marks a quiz attempt, and what its student may now open.
     *
     * @param base $event
     */
    public static function attempt_changed(base $event): void {
        global $DB;
        if (!courses::is_connected($event->courseid)) {
            return;
        }
        // Marking by hand is the one event whose object is the question.
        $attemptid = $event->other['attemptid'] ?? $event->objectid;
        $userid = $event->relateduserid ?? $DB->get_field('quiz_attempts', 'userid', ['id' => $attemptid]);
        outbox::mark($event->courseid, $userid, ['attempt' => $attemptid, 'access' => 0]);
    }

    /**
     * Marks a student's grades, and their access, which may depend on grades and completion.
     *
     * @param base $event
     */
    public static function grade_changed(base $event): void {
        if (!courses::is_connected($event->courseid)) {
            return;
        }
        if ($event->objecttable === 'assign_submission' && !$event->relateduserid) {
            $submission = $event->get_record_snapshot('assign_submission', $event->objectid);
            if ($submission && $submission->groupid) {
                outbox::mark_all($event->courseid, ['grades']);
            }
        }
        outbox::mark($event->courseid, $event->relateduserid ?? $event->userid, ['grades' => 0, 'access' => 0]);
    }

    /**
     * Marks a person's place in a course.
     *
     * @param base $event
     */
    public static function member_changed(base $event): void {
        if (courses::is_connected($event->courseid)) {
            outbox::mark($event->courseid, $event->relateduserid, ['member' => 0, 'access' => 0, 'grades' => 0]);
            if ($event->objecttable === 'user_enrolments') {
                outbox::mark_all($event->courseid, ['course']); // It finds the next enrolment to start or end.
            }
        }
    }

    /**
     * Marks a person in each course that Recourse knows them in, after a change to their account or their roles.
     *
     * @param base $event
     */
    public static function person_changed(base $event): void {
        global $DB;
        $known = ['userid' => $event->relateduserid ?? $event->objectid, 'itemid' => 0, 'kind' => 'member'];
        foreach ($DB->get_records('local_recourse_sent', $known) as $sent) {
            outbox::mark($sent->courseid, $sent->userid, ['member' => 0]);
        }
    }

    /**
     * Marks the members of each course in which a role has gained or lost one of the plugin's capabilities.
     *
     * @param base $event
     */
    public static function permission_changed(base $event): void {
        // Uninstalling takes the capabilities away last, when the connection and the tables have gone.
        if (str_starts_with($event->other['capability'], 'local/recourse:') && connection::get()) {
            foreach ($event->courseid ? [$event->courseid] : courses::connected() as $courseid) {
                outbox::mark_all($courseid, ['member', 'access']);
            }
        }
    }

    /**
     * Marks everything that follows from a course's settings and contents.
     *
     * @param base $event
     */
    public static function contents_changed(base $event): void {
        if (courses::is_connected($event->courseid)) {
            outbox::mark_all($event->courseid, ['course', 'question', 'member', 'access', 'grades']);
        }
    }

    /**
     * Marks the bank of the event's course, and of the other courses that use the same question.
     *
     * @param base $event
     */
    public static function bank_changed(base $event): void {
        global $DB;
        $questionid = $event->objecttable === 'question' ? $event->objectid : 0;
        if ($event->objecttable === 'tag_instance') {
            if ($event->other['itemtype'] !== 'question') {
                return;
            }
            $questionid = $event->other['itemid'];
        }
        $sharing = $DB->get_fieldset_sql(
            "SELECT s.courseid
               FROM {question_versions} v
               JOIN {local_recourse_sent} s ON s.userid = 0 AND s.itemid = v.questionbankentryid AND s.kind = 'question'
              WHERE v.questionid = ?",
            [$questionid]
        );
        foreach (array_unique([$event->courseid, ...$sharing]) as $courseid) {
            if (courses::is_connected($courseid)) {
                outbox::mark_all($courseid, ['course', 'question', 'access']);
            }
        }
    }

    /**
     * Marks the whole course, after a change that rewrites attempts with no event for each.
     *
     * @param base $event
     */
    public static function past_changed(base $event): void {
        if (courses::is_connected($event->courseid)) {
            outbox::mark_past($event->courseid);
        }
    }

    /**
     * Forgets a course that is about to be deleted.
     *
     * @param \core_course\hook\before_course_deleted $hook
     */
    public static function before_course_deleted(\core_course\hook\before_course_deleted $hook): void {
        courses::forget($hook->course->id);
    }

    /**
     * Deletes a deleted user's practice.
     *
     * @param base $event
     */
    public static function user_deleted(base $event): void {
        practice::delete(['userid' => $event->objectid]);
    }
}
