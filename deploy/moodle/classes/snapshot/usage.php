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

use question_attempt;
use question_state;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/**
 * A snapshot of answers, read from Moodle's question engine. Nothing is marked here.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
abstract class usage extends base {
    /**
     * Describes the questions of each usage.
     *
     * @param int[] $usageids
     * @return array[] by usage
     */
    protected function questions(array $usageids): array {
        global $DB;
        if (!$usageids) {
            return [];
        }
        [$in, $params] = $DB->get_in_or_equal($usageids);
        $entries = $DB->get_records_sql_menu(
            "SELECT questionid, questionbankentryid
               FROM {question_versions}
              WHERE questionid IN (SELECT questionid FROM {question_attempts} WHERE questionusageid $in)",
            $params
        );
        $described = [];
        foreach ((new \question_engine_data_mapper())->load_questions_usages_by_activity(new \qubaid_list($usageids)) as $usage) {
            foreach ($usage->get_attempt_iterator() as $slot => $attempt) {
                if (!$tries = self::tries($attempt)) {
                    continue;
                }
                $described[$usage->get_id()][] = [
                    'slot' => (int) $slot,
                    'entry' => self::optional($entries[$attempt->get_question_id()] ?? 0),
                    'question' => (int) $attempt->get_question_id(),
                    'type' => $attempt->get_question(false)->get_type_name(),
                    'behaviour' => $attempt->get_behaviour_name(),
                    'state' => (string) $attempt->get_state(),
                    'fraction' => self::decimal($attempt->get_fraction()),
                    'max_mark' => (float) $attempt->get_max_mark(),
                    'tries' => $tries,
                ];
            }
        }
        return $described;
    }

    /**
     * Lists the responses that Moodle took for marking: each press of Check, and what was handed in if that differs.
     *
     * @param question_attempt $attempt
     * @return array[]
     */
    private static function tries(question_attempt $attempt): array {
        if ($attempt->get_behaviour_name() === 'informationitem') {
            return [];
        }
        $steps = [];
        foreach ($attempt->get_step_iterator() as $step) {
            if ($step->has_behaviour_var('submit') && $step->get_state() != question_state::$invalid) {
                $steps[] = $step;
            } else if ($step->get_state()->is_finished()) {
                $checked = $steps ? end($steps)->get_qt_data() : null;
                if ($checked === null || !$attempt->get_question()->is_same_response($checked, $attempt->get_last_qt_data())) {
                    $steps[] = $step;
                }
            }
            if ($step->get_state()->is_finished()) {
                break;
            }
        }
        return array_map(fn($step) => [
            'time' => (int) $step->get_timecreated(),
            'state' => (string) $step->get_state(),
            'raw_fraction' => self::decimal($step->get_behaviour_var('_rawfraction')),
            'response' => self::shortened(
                $step === end($steps)
                    ? $attempt->get_response_summary()
                    : $attempt->get_question()->summarise_response($step->get_qt_data())
            ),
        ], $steps);
    }
}
