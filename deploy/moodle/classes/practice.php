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

use question_engine;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/**
 * One student's go at one question, outside any quiz and the gradebook.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class practice {
    /** The question's place in its usage. */
    public const SLOT = 1;

    /** The table of goes. */
    private const TABLE = 'local_recourse_practice';

    /** @var \question_usage_by_activity The question engine's record of it. */
    public \question_usage_by_activity $usage;

    /**
     * Constructor.
     *
     * @param \stdClass $record
     */
    private function __construct(
        /** @var \stdClass Its row. */
        public \stdClass $record
    ) {
        $this->usage = question_engine::load_questions_usage_by_activity($record->usageid);
    }

    /**
     * Says whether the current user may practise an entry now.
     *
     * @param \stdClass $course
     * @param int $entryid
     * @return bool
     */
    public static function is_allowed(\stdClass $course, int $entryid): bool {
        global $USER;
        return courses::is_connected($course->id)
            && !\core\session\manager::is_loggedinas()
            && is_enrolled(\context_course::instance($course->id), $USER, 'local/recourse:learn', true)
            && in_array($entryid, (new practice_policy($course))->allowed($USER->id));
    }

    /**
     * Finds one of the current user's own goes.
     *
     * @param array $conditions
     * @return self|null
     */
    public static function find(array $conditions): ?self {
        global $DB, $USER;
        $records = $DB->get_records(self::TABLE, ['userid' => $USER->id] + $conditions, 'id DESC', '*', 0, 1);
        return $records ? new self(reset($records)) : null;
    }

    /**
     * Returns the current user's unanswered go at an entry's latest version, or starts one.
     *
     * @param int $courseid
     * @param int $entryid
     * @return self
     */
    public static function start(int $courseid, int $entryid): self {
        global $DB, $USER;
        $questionid = bank::markable([$entryid])[$entryid]->questionid;
        $conditions = ['courseid' => $courseid, 'userid' => $USER->id, 'entryid' => $entryid, 'timeanswered' => null];
        $waiting = self::find($conditions);
        if ($waiting && $waiting->usage->get_question_attempt(self::SLOT)->get_question_id() == $questionid) {
            return $waiting;
        }
        $usage = question_engine::make_questions_usage_by_activity('local_recourse', \context_course::instance($courseid));
        $usage->set_preferred_behaviour('immediatefeedback');
        $usage->add_question(\question_bank::load_question($questionid), 1);
        $usage->start_all_questions();
        $transaction = $DB->start_delegated_transaction();
        question_engine::save_questions_usage_by_activity($usage);
        $id = $DB->insert_record(self::TABLE, $conditions + ['usageid' => $usage->get_id()]);
        $transaction->allow_commit();
        return self::find(['id' => $id]);
    }

    /**
     * Has Moodle mark the posted response. An incomplete one leaves the go unanswered, and a repeated post changes nothing.
     */
    public function process_response(): void {
        global $DB;
        if ($this->record->timeanswered) {
            return;
        }
        try {
            $this->usage->process_all_actions();
        } catch (\question_out_of_sequence_exception $e) {
            return;
        }
        $transaction = $DB->start_delegated_transaction();
        question_engine::save_questions_usage_by_activity($this->usage);
        if ($this->usage->get_question_state(self::SLOT)->is_finished()) {
            $DB->set_field(self::TABLE, 'timeanswered', time(), ['id' => $this->record->id]);
            outbox::mark($this->record->courseid, $this->record->userid, ['practice' => $this->record->id]);
        }
        $transaction->allow_commit();
    }

    /**
     * Returns what is shown: no marks, and after the answer all of Moodle's feedback.
     *
     * @return \question_display_options
     */
    public static function display_options(): \question_display_options {
        $options = new \question_display_options();
        $options->marks = \question_display_options::HIDDEN;
        $options->flags = \question_display_options::HIDDEN;
        return $options;
    }

    /**
     * Deletes goes, with their answers.
     *
     * @param int[] $conditions by column
     */
    public static function delete(array $conditions): void {
        global $DB;
        $where = implode(' AND ', ['1 = 1', ...array_map(fn($column) => "p.$column = :$column", array_keys($conditions))]);
        $usages = new \qubaid_join('{' . self::TABLE . '} p', 'p.usageid', $where, $conditions);
        question_engine::delete_questions_usage_by_activities($usages);
        $DB->delete_records(self::TABLE, $conditions);
    }
}
