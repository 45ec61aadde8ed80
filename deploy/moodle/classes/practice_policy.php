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
 * Which questions a student may practise. The practice page enforces this, and Recourse is told the same list.
 *
 * They may practise what they can already review in a quiz, and what is in a category that a teacher opened. A graded quiz
 * holds back all that it has or could draw, until it is over for everyone. Once the student has finished with it, it no longer
 * holds back what they can review there.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class practice_policy {
    /** @var bank The course's questions. */
    private bank $bank;

    /** @var int[] The entries in opened categories. */
    private array $opened;

    /** @var \stdClass[] The records of each course, its quizzes and their overrides, by course. */
    private array $loaded = [];

    /** @var int[][] The other courses whose quizzes use a context's questions, by context. */
    private array $sharing = [];

    /**
     * Constructor.
     *
     * @param \stdClass $course
     */
    public function __construct(
        /** @var \stdClass The course's record. */
        private \stdClass $course
    ) {
        $this->bank = new bank($course);
        $this->opened = bank::in_categories($this->bank->opened_categories());
    }

    /**
     * Lists the entries that a student may practise now.
     *
     * @param int $userid
     * @param student_quiz[]|null $quizzes their quizzes in this course, if already loaded
     * @return int[]
     */
    public function allowed(int $userid, ?array $quizzes = null): array {
        [$reviewable, $held] = $this->sort_questions($quizzes ?? $this->quizzes_of($userid));
        $entries = bank::markable(array_diff(bank::ids([...$reviewable, ...$this->opened]), $held));
        $allowed = array_keys($entries);
        // A shared bank's question may also be in an exam of another of the student's courses.
        foreach ($this->other_courses(array_unique(array_column($entries, 'contextid'))) as $courseid) {
            if (is_enrolled(\context_course::instance($courseid), $userid)) {
                $allowed = array_diff($allowed, $this->sort_questions($this->quizzes_of($userid, $courseid))[1]);
            }
        }
        return bank::ids($allowed);
    }

    /**
     * Loads a course's quizzes as they are for one student.
     *
     * @param int $userid
     * @param int|null $courseid by default, this policy's course
     * @return student_quiz[]
     */
    public function quizzes_of(int $userid, ?int $courseid = null): array {
        global $DB;
        $courseid ??= $this->course->id;
        $loaded = $this->loaded[$courseid] ??= (object) [
            'course' => get_course($courseid),
            'quizzes' => $DB->get_records('quiz', ['course' => $courseid]),
            'overrides' => $DB->get_records_sql(
                'SELECT o.id, o.quiz, o.timeclose FROM {quiz_overrides} o JOIN {quiz} q ON q.id = o.quiz WHERE q.course = ?',
                [$courseid]
            ),
        ];
        $attempts = $DB->get_records_sql(
            "SELECT a.id, a.quiz, a.state, a.uniqueid
               FROM {quiz_attempts} a
               JOIN {quiz} q ON q.id = a.quiz
              WHERE q.course = ? AND a.userid = ? AND a.preview = 0 AND a.state <> 'notstarted'", // Made ahead, from Moodle 5.0.
            [$courseid, $userid]
        );
        $quizzes = [];
        foreach (get_fast_modinfo($loaded->course, $userid)->get_instances_of('quiz') as $quizid => $cm) {
            if (!$cm->deletioninprogress && isset($loaded->quizzes[$quizid])) {
                $own = fn($records) => array_filter($records, fn($record) => $record->quiz == $quizid);
                $quizzes[] = new student_quiz($loaded->quizzes[$quizid], $own($loaded->overrides), $cm, $own($attempts));
            }
        }
        return $quizzes;
    }

    /**
     * Finds the entries that a student can review in these quizzes, and those that the quizzes hold back.
     *
     * @param student_quiz[] $quizzes
     * @return int[][] the two lists
     */
    private function sort_questions(array $quizzes): array {
        $sql = 'SELECT qa.id, qa.questionusageid, v.questionbankentryid
                  FROM {question_attempts} qa
                  JOIN {question_versions} v ON v.questionid = qa.questionid
                 WHERE qa.questionusageid';
        $usageids = array_column(array_merge(...array_column($quizzes, 'attempts')), 'uniqueid');
        $byusage = [];
        foreach (bank::select_in($sql, $usageids) as $row) {
            $byusage[$row->questionusageid][] = $row->questionbankentryid;
        }
        $entriesin = fn($usageids) => array_merge(...array_map(fn($id) => $byusage[$id] ?? [], $usageids));

        $reviewable = $held = [];
        foreach ($quizzes as $quiz) {
            $seen = $entriesin($quiz->reviewable_usages());
            array_push($reviewable, ...$seen);
            if ($quiz->settings->grade > 0 && !$quiz->is_over()) {
                // An attempt keeps a question that has since left the quiz's random pool.
                $attempted = $entriesin(array_column($quiz->attempts, 'uniqueid'));
                $contents = array_merge($attempted, ...array_values($this->bank->contents_of($quiz->settings)));
                array_push($held, ...array_diff($contents, $quiz->is_finished_with() ? $seen : []));
            }
        }
        return [$reviewable, $held];
    }

    /**
     * Finds the other courses whose quizzes take questions from these contexts.
     *
     * @param int[] $contextids
     * @return int[]
     */
    private function other_courses(array $contextids): array {
        global $DB;
        $sql = "SELECT q.course
                  FROM {question_categories} c
                  JOIN {question_bank_entries} e ON e.questioncategoryid = c.id
                  JOIN {question_references} r ON r.questionbankentryid = e.id
                  JOIN {quiz_slots} s ON s.id = r.itemid
                  JOIN {quiz} q ON q.id = s.quizid
                 WHERE c.contextid = ? AND r.component = 'mod_quiz' AND r.questionarea = 'slot'
                 UNION
                SELECT q.course
                  FROM {question_set_references} r
                  JOIN {quiz_slots} s ON s.id = r.itemid
                  JOIN {quiz} q ON q.id = s.quizid
                 WHERE r.questionscontextid = ? AND r.component = 'mod_quiz' AND r.questionarea = 'slot'";
        $courseids = [];
        foreach ($contextids as $contextid) {
            $this->sharing[$contextid] ??= $DB->get_fieldset_sql($sql, [$contextid, $contextid]);
            array_push($courseids, ...$this->sharing[$contextid]);
        }
        return array_diff(bank::ids($courseids), [$this->course->id]);
    }
}
