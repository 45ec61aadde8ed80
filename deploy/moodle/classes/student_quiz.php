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

use mod_quiz\question\display_options;
use mod_quiz\quiz_attempt;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->dirroot . '/mod/quiz/locallib.php');

/**
 * A quiz as it is for one student.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class student_quiz {
    /** @var \stdClass The quiz's record, with the student's overrides. */
    public \stdClass $settings;

    /** @var bool Whether it has closed for everyone, extensions included. */
    private bool $closedforall;

    /**
     * Constructor.
     *
     * @param \stdClass $quiz
     * @param \stdClass[] $overrides all that the quiz has
     * @param \cm_info $cm as the student sees it
     * @param \stdClass[] $attempts
     */
    public function __construct(
        \stdClass $quiz,
        array $overrides,
        /** @var \cm_info The quiz in its course. */
        public \cm_info $cm,
        /** @var \stdClass[] The student's attempts. */
        public array $attempts
    ) {
        $this->settings = $overrides ? quiz_update_effective_access(clone $quiz, $cm->get_modinfo()->userid) : $quiz;
        $closes = array_filter(array_column([$quiz, ...$overrides], 'timeclose'), fn($time) => $time !== null);
        $this->closedforall = min($closes) > 0 && max($closes) <= time();
    }

    /**
     * Says whether the student has an attempt that they can still hand in.
     *
     * @return bool
     */
    public function has_unfinished_attempt(): bool {
        return (bool) array_intersect(array_column($this->attempts, 'state'), [quiz_attempt::IN_PROGRESS, quiz_attempt::OVERDUE]);
    }

    /**
     * Says whether the student can see the quiz, and it is between its opening and closing times for them.
     *
     * @return bool
     */
    public function is_open(): bool {
        return $this->is_shown() && !$this->has_closed();
    }

    /**
     * Says whether the quiz has no more use for keeping any question from this student.
     *
     * @return bool
     */
    public function is_over(): bool {
        return $this->closedforall && $this->is_finished_with();
    }

    /**
     * Says whether the student can see the quiz, and can earn no more marks in it.
     *
     * @return bool
     */
    public function is_finished_with(): bool {
        $usedup = $this->settings->attempts && count($this->attempts) >= $this->settings->attempts;
        return $this->is_shown() && !$this->has_unfinished_attempt() && ($this->has_closed() || $usedup);
    }

    /**
     * Lists the usages of the attempts whose right answers the student may look at now.
     *
     * What a quiz shows only in the two minutes after an attempt does not count.
     *
     * @return int[]
     */
    public function reviewable_usages(): array {
        $when = $this->has_closed() ? display_options::AFTER_CLOSE : display_options::LATER_WHILE_OPEN;
        $options = display_options::make_from_quiz($this->settings, $when);
        if (!$this->is_shown() || !$options->attempt || !$options->rightanswer) {
            return [];
        }
        if (!has_capability('mod/quiz:reviewmyattempts', $this->cm->context, $this->cm->get_modinfo()->userid)) {
            return [];
        }
        return array_column(array_filter($this->attempts, fn($attempt) => $attempt->state === quiz_attempt::FINISHED), 'uniqueid');
    }

    /**
     * Says whether the student's own closing time has passed.
     *
     * @return bool
     */
    private function has_closed(): bool {
        return $this->settings->timeclose && $this->settings->timeclose <= time();
    }

    /**
     * Says whether the student can see the quiz, and it has opened.
     *
     * @return bool
     */
    private function is_shown(): bool {
        return $this->cm->get_course()->visible && $this->cm->uservisible && $this->settings->timeopen <= time();
    }
}
