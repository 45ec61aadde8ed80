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

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/formslib.php');

/**
 * A tick for each question category that the teacher may open for practice.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class categories_form extends \moodleform {
    /**
     * Offers the categories, of the banks that the course has or uses, whose questions the teacher may use.
     */
    protected function definition() {
        ['course' => $course, 'opened' => $opened] = $this->_customdata;
        $bank = new bank($course);
        $sql = 'SELECT DISTINCT c.contextid
                  FROM {question_categories} c
                  JOIN {question_bank_entries} e ON e.questioncategoryid = c.id
                 WHERE e.id';
        $contextids = array_keys(bank::select_in($sql, $bank->entries()));
        $categories = bank::select_in('SELECT id, name, parent, contextid FROM {question_categories} WHERE contextid', $contextids);

        $labels = [];
        foreach ($categories as $category) {
            $context = \context::instance_by_id($category->contextid);
            // One that a colleague opened stays in the list, or saving would close it.
            if ($category->parent && (in_array($category->id, $opened) || has_capability('moodle/question:useall', $context))) {
                $names = [];
                for ($each = $category; $each && $each->parent; $each = $categories[$each->parent] ?? null) {
                    array_unshift($names, format_string($each->name, true, ['context' => $context]));
                }
                $labels[$category->id] = implode(' / ', $names);
            }
        }
        \core_collator::asort($labels, \core_collator::SORT_NATURAL);
        foreach ($labels as $id => $label) {
            $this->_form->addElement('advcheckbox', "open[$id]", $label);
            $this->_form->setDefault("open[$id]", in_array($id, $opened));
        }
        $this->add_action_buttons(false);
    }
}
