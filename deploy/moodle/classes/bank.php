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

use core_question\local\bank\random_question_loader;
use mod_quiz\question\bank\qbank_helper;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/**
 * The questions that a course has or uses. A question is known by its bank entry, which survives edits.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class bank {
    /** @var array[] What each quiz holds, by quiz. */
    private array $contents = [];

    /** @var int[][] The entries that each random filter can draw. */
    private array $pools = [];

    /**
     * Constructor.
     *
     * @param \stdClass $course
     */
    public function __construct(
        /** @var \stdClass The course's record. */
        private \stdClass $course
    ) {
    }

    /**
     * Lists the entries in the course's own banks and opened categories, and those that its quizzes use or have used.
     *
     * @return int[]
     */
    public function entries(): array {
        global $DB;
        $entries = self::in_categories([...array_keys($this->own_categories()), ...$this->opened_categories()]);
        foreach ($DB->get_records('quiz', ['course' => $this->course->id], '', 'id') as $quiz) {
            $entries = array_merge($entries, ...array_values($this->contents_of($quiz)));
        }
        $attempted = $DB->get_fieldset_sql(
            'SELECT DISTINCT v.questionbankentryid
               FROM {quiz} q
               JOIN {quiz_attempts} a ON a.quiz = q.id AND a.preview = 0
               JOIN {question_attempts} qa ON qa.questionusageid = a.uniqueid
               JOIN {question_versions} v ON v.questionid = qa.questionid
              WHERE q.course = ?',
            [$this->course->id]
        );
        return self::ids([...$entries, ...$attempted]);
    }

    /**
     * Returns the categories in the course and in its activities.
     *
     * @return \stdClass[] by id
     */
    public function own_categories(): array {
        global $DB;
        $context = \context_course::instance($this->course->id);
        return $DB->get_records_sql(
            'SELECT c.id, c.name, c.parent, c.contextid
               FROM {question_categories} c
               JOIN {context} x ON x.id = c.contextid
              WHERE x.id = ? OR ' . $DB->sql_like('x.path', '?'),
            [$context->id, "$context->path/%"]
        );
    }

    /**
     * Returns the categories that a teacher has opened for practice, with those below them.
     *
     * @return int[]
     */
    public function opened_categories(): array {
        global $DB;
        $opened = $DB->get_fieldset_sql(
            'SELECT c.id FROM {local_recourse_opened} o JOIN {question_categories} c ON c.id = o.categoryid WHERE o.courseid = ?',
            [$this->course->id]
        );
        return self::ids(array_merge(...array_map(fn($id) => array_values(question_categorylist($id)), $opened)));
    }

    /**
     * Lists the entries that a quiz holds, and those that it could draw at random.
     *
     * @param \stdClass $quiz of any course
     * @return int[][] under 'questions' and 'draws'
     */
    public function contents_of(\stdClass $quiz): array {
        if (!isset($this->contents[$quiz->id])) {
            $questions = $draws = [];
            $cm = get_coursemodule_from_instance('quiz', $quiz->id);
            foreach ($cm ? qbank_helper::get_question_structure($quiz->id, \context_module::instance($cm->id)) : [] as $slot) {
                if ($slot->filtercondition) {
                    $draws = [...$draws, ...$this->pool($slot->filtercondition['filter'] ?? [])];
                } else if ($slot->questionbankentryid && $slot->length) {
                    $questions[] = (int) $slot->questionbankentryid;
                }
            }
            $this->contents[$quiz->id] = ['questions' => $questions, 'draws' => self::ids($draws)];
        }
        return $this->contents[$quiz->id];
    }

    /**
     * Lists the entries in these categories, without the parts of cloze questions and without descriptions.
     *
     * @param int[] $categoryids
     * @return int[]
     */
    public static function in_categories(array $categoryids): array {
        $sql = 'SELECT DISTINCT e.id
                  FROM {question_bank_entries} e
                  JOIN {question_versions} v ON v.questionbankentryid = e.id
                  JOIN {question} q ON q.id = v.questionid
                 WHERE q.parent = 0 AND q.length > 0 AND e.questioncategoryid';
        return array_keys(self::select_in($sql, $categoryids));
    }

    /**
     * Finds the latest version of those entries that are ready, and that Moodle can mark by itself.
     *
     * @param int[] $entryids
     * @return \stdClass[] by entry, each with a questionid and a contextid
     */
    public static function markable(array $entryids): array {
        $sql = "SELECT e.id, v.questionid, q.qtype, c.contextid
                  FROM {question_bank_entries} e
                  JOIN {question_categories} c ON c.id = e.questioncategoryid
                  JOIN {question_versions} v ON v.questionbankentryid = e.id
                  JOIN {question} q ON q.id = v.questionid
                 WHERE v.version = (SELECT MAX(l.version) FROM {question_versions} l WHERE l.questionbankentryid = e.id)
                       AND v.status = 'ready' AND q.length > 0 AND e.id";
        return array_filter(
            self::select_in($sql, $entryids),
            fn($entry) => \question_bank::qtype_exists($entry->qtype)
                && !\question_bank::get_qtype($entry->qtype)->is_manual_graded()
        );
    }

    /**
     * Runs a query that ends in a column, for any number of values of that column.
     *
     * @param string $sql
     * @param int[] $values
     * @return \stdClass[] by the first column
     */
    public static function select_in(string $sql, array $values): array {
        global $DB;
        $records = [];
        foreach (array_chunk($values, 1000) as $chunk) {
            [$in, $params] = $DB->get_in_or_equal($chunk);
            $records += $DB->get_records_sql("$sql $in", $params);
        }
        return $records;
    }

    /**
     * Sorts ids, each once.
     *
     * @param array $ids
     * @return int[]
     */
    public static function ids(array $ids): array {
        $ids = array_unique(array_map('intval', $ids));
        sort($ids);
        return $ids;
    }

    /**
     * Lists the entries that a random question can draw, by drawing as a quiz does until none is left.
     *
     * @param array $filter
     * @return int[]
     */
    private function pool(array $filter): array {
        global $DB;
        $key = json_encode($filter);
        if (!isset($this->pools[$key])) {
            $questionids = [];
            $loader = new random_question_loader(new \qubaid_list([]));
            $exists = $DB->record_exists('question_categories', ['id' => $filter['category']['values'][0] ?? 0]);
            while ($exists && $questionid = $loader->get_next_filtered_question_id($filter)) {
                $questionids[] = $questionid;
            }
            $sql = 'SELECT DISTINCT questionbankentryid FROM {question_versions} WHERE questionid';
            $this->pools[$key] = array_keys(self::select_in($sql, $questionids));
        }
        return $this->pools[$key];
    }
}
