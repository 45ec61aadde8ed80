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

use local_recourse\practice_policy;
use local_recourse\student_quiz;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->dirroot . '/mod/assign/locallib.php');

/**
 * What one student can open: their own dates and limits, and the questions that they may practise.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class access extends base {
    /**
     * Builds snapshots, for the students whose enrolment is active.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        $context = \context_course::instance($this->course->id);
        $students = get_enrolled_users($context, 'local/recourse:learn', 0, 'u.id', 'u.id', 0, 0, true);
        $policy = new practice_policy($this->course);
        $assignments = $this->assignments();
        $built = [];
        foreach (array_intersect(array_column($things, 'userid'), array_keys($students)) as $userid) {
            $modinfo = get_fast_modinfo($this->course, $userid);
            $unavailable = array_filter($modinfo->get_cms(), fn($cm) => !$this->course->visible || !$cm->uservisible);
            $quizzes = $policy->quizzes_of($userid);
            $built["$userid:0"] = [
                'unavailable' => array_keys($unavailable),
                'quizzes' => array_map([self::class, 'quiz'], $quizzes),
                'assignments' => array_map(fn($assignment) => self::assignment($assignment, $userid), $assignments),
                'practice' => $this->course->visible ? $policy->allowed($userid, $quizzes) : [],
            ];
        }
        return $built;
    }

    /**
     * Describes a quiz as it is for one student.
     *
     * @param student_quiz $quiz
     * @return array
     */
    private static function quiz(student_quiz $quiz): array {
        return ['module' => (int) $quiz->cm->id] + course::dates('quiz', $quiz->settings) + [
            // It makes the snapshot differ, and so be sent, when one of this student's own dates passes.
            'open' => $quiz->is_open(),
            'attempts' => self::optional($quiz->settings->attempts),
            'used' => count($quiz->attempts),
            'unfinished' => $quiz->has_unfinished_attempt(),
            'reviewable' => (bool) $quiz->reviewable_usages(),
        ];
    }

    /**
     * Loads the course's assignments, each with its extensions.
     *
     * @return \stdClass[]
     */
    private function assignments(): array {
        global $DB;
        $assignments = [];
        foreach (get_fast_modinfo($this->course, -1)->get_instances_of('assign') as $cm) {
            $assign = new \assign($cm->context, $cm, $this->course);
            $assignments[] = (object) [
                'cmid' => (int) $cm->id,
                'record' => $DB->get_record('assign', ['id' => $cm->instance], '*', MUST_EXIST),
                'overrides' => $assign->has_overrides() ? $assign : null,
                'extensions' => $DB->get_records_menu(
                    'assign_user_flags',
                    ['assignment' => $cm->instance],
                    '',
                    'userid, extensionduedate'
                ),
            ];
        }
        return $assignments;
    }

    /**
     * Describes an assignment as it is for one student.
     *
     * @param \stdClass $assignment
     * @param int $userid
     * @return array
     */
    private static function assignment(\stdClass $assignment, int $userid): array {
        $override = array_filter((array) $assignment->overrides?->override_exists($userid), fn($value) => $value !== null);
        $dates = course::dates('assign', (object) ($override + (array) $assignment->record));
        if ($extension = self::optional($assignment->extensions[$userid] ?? 0)) {
            $dates['due'] = $extension;
            $dates['closes'] = $dates['closes'] ? max($dates['closes'], $extension) : null;
        }
        return ['module' => $assignment->cmid] + $dates;
    }
}
