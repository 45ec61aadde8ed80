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
use local_recourse\courses;

/**
 * A course's dates and contents, before any student's overrides.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class course extends base {
    /** The columns that hold a module's dates, where Moodle's own modules have them. */
    private const DATES = [
        'quiz' => ['opens' => 'timeopen', 'due' => 'timeclose', 'closes' => 'timeclose'],
        'assign' => ['opens' => 'allowsubmissionsfromdate', 'due' => 'duedate', 'closes' => 'cutoffdate'],
        'forum' => ['due' => 'duedate', 'closes' => 'cutoffdate'],
        'lesson' => ['opens' => 'available', 'due' => 'deadline', 'closes' => 'deadline'],
        'scorm' => ['opens' => 'timeopen', 'due' => 'timeclose', 'closes' => 'timeclose'],
        'workshop' => ['opens' => 'submissionstart', 'due' => 'submissionend', 'closes' => 'submissionend'],
    ];

    /** The columns that hold the text of each type of resource. */
    private const MATERIAL = [
        'book' => 'intro', 'folder' => 'intro', 'page' => 'intro, content', 'resource' => 'intro', 'url' => 'intro',
    ];

    /** How much of a resource's text is sent, in characters. */
    private const TEXT_LENGTH = 1000;

    /**
     * Lists the course itself.
     *
     * @return iterable
     */
    protected function existing(): iterable {
        return [(object) ['userid' => 0, 'itemid' => 0]];
    }

    /**
     * Builds the snapshot, and notes when it will next change by the clock.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        courses::recheck_at($this->course->id, $this->next_date());
        return ['0:0' => [
            'name' => $this->plain($this->course->fullname),
            'shortname' => $this->course->shortname,
            'visible' => (bool) $this->course->visible,
            'starts' => self::optional($this->course->startdate),
            'ends' => self::optional($this->course->enddate),
            'timezone' => \core_date::get_server_timezone(),
            'language' => $this->course->lang ?: get_config('core', 'lang'),
            'modules' => $this->modules(),
        ]];
    }

    /**
     * Reads the dates in a module's record.
     *
     * @param string $type
     * @param \stdClass|null $instance
     * @return array
     */
    public static function dates(string $type, ?\stdClass $instance): array {
        $dates = array_map(fn($column) => self::optional($instance->$column), self::DATES[$type] ?? []);
        return $dates + ['opens' => null, 'due' => null, 'closes' => null];
    }

    /**
     * Describes the activities and resources that have a page.
     *
     * @return array[]
     */
    private function modules(): array {
        global $DB;
        $bank = new bank($this->course);
        $graded = $DB->get_records_select(
            'grade_items',
            "courseid = ? AND itemtype = 'mod' AND gradetype IN (1, 2)", // A value or a scale.
            [$this->course->id]
        );
        $graded = array_map(fn($item) => "$item->itemmodule:$item->iteminstance", $graded);
        $modules = $instances = $texts = [];
        foreach (get_fast_modinfo($this->course, -1)->get_cms() as $cm) {
            if ($cm->deletioninprogress || !$cm->url) {
                continue;
            }
            if (isset(self::DATES[$cm->modname])) {
                $instances[$cm->modname] ??= $DB->get_records($cm->modname, ['course' => $this->course->id]);
            }
            $instance = $instances[$cm->modname][$cm->instance] ?? null;
            $module = [
                'id' => (int) $cm->id,
                'type' => $cm->modname,
                'name' => $this->plain($cm->name),
                'url' => $cm->url->out(false),
                'section' => (int) $cm->sectionnum,
                'visible' => (bool) $cm->visible,
                'restricted' => $cm->availability || $cm->get_section_info()->availability,
                'graded' => in_array("$cm->modname:$cm->instance", $graded),
            ] + self::dates($cm->modname, $instance);
            if ($cm->modname === 'quiz') {
                $module += ['attempts' => self::optional($instance->attempts)] + $bank->contents_of($instance);
            }
            if ($cm->visible && isset(self::MATERIAL[$cm->modname])) {
                $texts[$cm->modname] ??= $this->texts($cm->modname);
                $module['text'] = $texts[$cm->modname][$cm->instance] ?? '';
            }
            $modules[] = $module;
        }
        return $modules;
    }

    /**
     * Loads the start of the text of each resource of one type. A book's is the titles of its chapters.
     *
     * @param string $type
     * @return string[] By instance.
     */
    private function texts(string $type): array {
        global $DB;
        $texts = [];
        foreach ($DB->get_records($type, ['course' => $this->course->id], '', 'id, ' . self::MATERIAL[$type]) as $record) {
            $parts = [$record->intro, $record->content ?? ''];
            if ($type === 'book') {
                $chapters = ['bookid' => $record->id, 'hidden' => 0];
                array_push($parts, ...$DB->get_records_menu('book_chapters', $chapters, 'pagenum', 'id, title'));
            }
            $text = html_to_text(implode('<br>', $parts), 0, false);
            $texts[$record->id] = \core_text::substr(trim($text), 0, self::TEXT_LENGTH);
        }
        return $texts;
    }

    /**
     * Finds the next time that a quiz, a restriction, an enrolment or the course starts or ends.
     *
     * @return int|null
     */
    private function next_date(): ?int {
        $times = [$this->course->enddate];
        $queries = [
            'SELECT timeopen, timeclose FROM {quiz} WHERE course = ?',
            'SELECT o.timeopen, o.timeclose FROM {quiz_overrides} o JOIN {quiz} q ON q.id = o.quiz WHERE q.course = ?',
            'SELECT ue.timestart, ue.timeend FROM {user_enrolments} ue JOIN {enrol} e ON e.id = ue.enrolid WHERE e.courseid = ?',
        ];
        foreach ($queries as $sql) {
            foreach (self::rows($sql, [$this->course->id]) as $row) {
                array_push($times, ...array_values((array) $row));
            }
        }
        $modinfo = get_fast_modinfo($this->course, -1);
        foreach ([...$modinfo->get_cms(), ...$modinfo->get_section_info_all()] as $part) {
            preg_match_all('/"t":(\d+)/', (string) $part->availability, $found);
            array_push($times, ...$found[1]);
        }
        $coming = array_filter($times, fn($time) => $time >= time());
        return $coming ? min($coming) : null;
    }
}
