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

/**
 * Event observers. They run inside the event's transaction, so a change and its mark commit together.
 *
 * A few of these events exist only in later versions of Moodle.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$eventsbycallback = [
    'attempt_changed' => [
        'mod_quiz' => [
            'attempt_started', 'attempt_updated', 'attempt_submitted', 'attempt_graded', 'attempt_abandoned',
            'attempt_becameoverdue', 'attempt_reopened', 'attempt_regraded', 'attempt_deleted',
            'attempt_question_restarted', 'question_manually_graded',
        ],
    ],
    'grade_changed' => [
        'core' => ['user_graded', 'grade_deleted', 'course_completed', 'course_module_completion_updated'],
        'mod_assign' => ['assessable_submitted', 'submission_status_updated', 'submission_removed', 'extension_granted'],
    ],
    'member_changed' => [
        'core' => [
            'user_enrolment_created', 'user_enrolment_updated', 'user_enrolment_deleted',
            'role_assigned', 'role_unassigned', 'group_member_added', 'group_member_removed',
        ],
    ],
    'person_changed' => [
        'core' => ['user_updated', 'user_deleted', 'role_assigned', 'role_unassigned'],
    ],
    'permission_changed' => [
        'core' => ['capability_assigned', 'capability_unassigned'],
    ],
    'contents_changed' => [
        'core' => [
            'course_updated', 'course_section_updated', 'course_section_deleted', 'course_module_created',
            'course_module_updated', 'grade_item_created', 'grade_item_updated', 'grade_item_deleted',
            'group_updated', 'group_deleted', 'grouping_group_assigned', 'grouping_group_unassigned',
            'enrol_instance_updated', 'enrol_instance_deleted',
        ],
        'mod_quiz' => [
            'slot_created', 'slot_deleted', 'slot_version_updated', 'slot_filtercondition_updated',
            'user_override_created', 'user_override_updated', 'user_override_deleted',
            'group_override_created', 'group_override_updated', 'group_override_deleted',
        ],
        'mod_assign' => [
            'user_override_created', 'user_override_updated', 'user_override_deleted',
            'group_override_created', 'group_override_updated', 'group_override_deleted',
        ],
    ],
    'bank_changed' => [
        'core' => [
            'question_created', 'question_updated', 'question_deleted', 'question_moved', 'questions_imported',
            'question_category_updated', 'question_category_moved', 'question_category_deleted', 'tag_added', 'tag_removed',
        ],
    ],
    'past_changed' => [
        'core' => ['course_reset_ended', 'course_restored', 'course_module_deleted'],
        'mod_quiz' => ['slot_mark_updated'],
    ],
    'user_deleted' => ['core' => ['user_deleted']],
];

$observers = [];
foreach ($eventsbycallback as $callback => $eventsbycomponent) {
    foreach ($eventsbycomponent as $eventcomponent => $eventnames) {
        foreach ($eventnames as $eventname) {
            $observers[] = [
                'eventname' => "\\$eventcomponent\\event\\$eventname",
                'callback' => "\\local_recourse\\observer::$callback",
            ];
        }
    }
}
