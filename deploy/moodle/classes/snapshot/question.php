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

use local_recourse\bank;

/**
 * An entry in the question bank, as its latest version reads. Its answers are never sent.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class question extends base {
    /** The longest text that is sent, in characters. */
    private const MAX_HTML = 20000;

    /**
     * Lists the course's entries.
     *
     * @return iterable
     */
    protected function existing(): iterable {
        return array_map(fn($id) => (object) ['userid' => 0, 'itemid' => $id], (new bank($this->course))->entries());
    }

    /**
     * Builds snapshots.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        global $DB;
        [$in, $params] = $DB->get_in_or_equal(array_column($things, 'itemid'));
        $versions = $DB->get_records_sql(
            "SELECT q.id, q.name, q.questiontext, q.questiontextformat, q.qtype, v.status, e.id AS entryid, e.questioncategoryid
               FROM {question_bank_entries} e
               JOIN {question_versions} v ON v.questionbankentryid = e.id
               JOIN {question} q ON q.id = v.questionid
              WHERE e.id $in
           ORDER BY v.version",
            $params
        );
        $latest = array_column($versions, null, 'entryid');
        $tags = \core_tag_tag::get_items_tags('core_question', 'question', array_column($latest, 'id'));
        $built = $paths = [];
        foreach ($latest as $entryid => $question) {
            $built["0:$entryid"] = [
                'name' => $this->plain($question->name),
                'text' => self::html($question),
                'type' => $question->qtype,
                'status' => $question->status,
                'versions' => array_keys(array_filter($versions, fn($version) => $version->entryid == $entryid)),
                'categories' => $paths[$question->questioncategoryid] ??= $this->path($question->questioncategoryid),
                'tags' => array_values(array_map(fn($tag) => $tag->get_display_name(false), $tags[$question->id] ?? [])),
            ];
        }
        return $built;
    }

    /**
     * Returns a question's text as HTML, without the pictures that are written into it.
     *
     * @param \stdClass $question
     * @return string
     */
    private static function html(\stdClass $question): string {
        $html = format_text(
            preg_replace('~data:[\w/+;,=.-]{200,}|@@PLUGINFILE@@/~', '', $question->questiontext),
            $question->questiontextformat,
            ['context' => \context_system::instance(), 'filter' => false, 'noclean' => true, 'para' => false]
        );
        return \core_text::substr($html, 0, self::MAX_HTML);
    }

    /**
     * Lists a category and those above it, outermost first, without the bank's top.
     *
     * @param int $categoryid
     * @return array[]
     */
    private function path(int $categoryid): array {
        global $DB;
        $path = [];
        while (!isset($path[$categoryid])) {
            $category = $DB->get_record('question_categories', ['id' => $categoryid], 'id, name, parent');
            if (!$category || !$category->parent) {
                break;
            }
            $path[$categoryid] = [
                'id' => (int) $category->id,
                'name' => $this->plain($category->name),
                'default' => self::is_default($category->name),
            ];
            $categoryid = $category->parent;
        }
        return array_reverse($path);
    }

    /**
     * Says whether a category still has the name that Moodle gave it, in any of the site's languages.
     *
     * @param string $name
     * @return bool
     */
    private static function is_default(string $name): bool {
        $strings = get_string_manager();
        foreach (array_keys($strings->get_list_of_translations(true)) as $language) {
            $pattern = preg_quote($strings->get_string('defaultfor', 'question', 'CONTEXT', $language), '/');
            if (preg_match('/^' . str_replace('CONTEXT', '.*', $pattern) . '$/u', $name)) {
                return true;
            }
        }
        return false;
    }
}
