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
 * The callbacks that Moodle looks for.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_recourse\courses;
use local_recourse\practice;

/**
 * Adds Recourse to a connected course's menu.
 *
 * @param navigation_node $menu
 * @param stdClass $course
 * @param context_course $context
 */
function local_recourse_extend_navigation_course($menu, $course, $context) {
    if (!courses::is_connected($course->id)) {
        return;
    }
    $pages = [];
    if (has_capability('local/recourse:teach', $context)) {
        $pages['launch'] = 'pluginname';
    } else if (has_capability('local/recourse:learn', $context)) {
        $pages['launch'] = 'studyplan';
    }
    if (has_capability('local/recourse:openpractice', $context)) {
        $pages['categories'] = 'practicecategories';
    }
    foreach ($pages as $page => $label) {
        $url = new moodle_url("/local/recourse/$page.php", ['course' => $course->id]);
        $menu->add(get_string($label, 'local_recourse'), $url, navigation_node::TYPE_SETTING, null, "local_recourse_$page");
    }
}

/**
 * Serves a picture or other file of a practice question, to the student who is practising it.
 *
 * @param stdClass|null $course
 * @param context $context the question's
 * @param string $component
 * @param string $filearea
 * @param int $usageid
 * @param int $slot
 * @param array $args
 * @param bool $forcedownload
 * @param array $options
 */
function local_recourse_question_pluginfile(
    $course,
    $context,
    $component,
    $filearea,
    $usageid,
    $slot,
    $args,
    $forcedownload,
    array $options = []
) {
    require_login(null, false);
    if (!$practice = practice::find(['usageid' => $usageid])) {
        send_file_not_found();
    }
    $course = get_course($practice->record->courseid);
    require_login($course, false, null, false);
    $shown = practice::is_allowed($course, $practice->record->entryid)
        && $practice->usage->check_file_access($slot, practice::display_options(), $component, $filearea, $args, $forcedownload);
    $file = get_file_storage()->get_file_by_hash(sha1("/$context->id/$component/$filearea/" . implode('/', $args)));
    if (!$shown || !$file || $file->is_directory()) {
        send_file_not_found();
    }
    send_stored_file($file, 0, 0, $forcedownload, $options);
}

/**
 * Says whether anyone has practised these questions, so that Moodle hides them instead of deleting them.
 *
 * @param int[] $questionids
 * @return bool
 */
function local_recourse_questions_in_use($questionids) {
    return question_engine::questions_in_use($questionids, new qubaid_join('{local_recourse_practice} p', 'p.usageid'));
}

/**
 * Deletes what the plugin keeps of a course, before Moodle deletes its questions. Later versions have a hook for this.
 *
 * @param stdClass $course
 */
function local_recourse_pre_course_delete($course) {
    courses::forget($course->id);
}
