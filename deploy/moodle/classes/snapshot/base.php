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

/**
 * One kind of snapshot: how some thing in a course is now. A thing is named by a userid and an itemid, either of which may be 0.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
abstract class base {
    /** Selects a course's people as userid: those enrolled, and those who left attempts behind. It takes the course twice. */
    protected const PEOPLE = '
        SELECT ue.userid FROM {user_enrolments} ue JOIN {enrol} e ON e.id = ue.enrolid WHERE e.courseid = ?
         UNION
        SELECT a.userid FROM {quiz_attempts} a JOIN {quiz} q ON q.id = a.quiz WHERE q.course = ? AND a.preview = 0';

    /** The longest text that is sent, in characters. */
    private const MAX_TEXT = 2000;

    /**
     * Constructor.
     *
     * @param \stdClass $course
     */
    public function __construct(
        /** @var \stdClass The course's record. */
        protected \stdClass $course
    ) {
    }

    /**
     * Builds snapshots. A thing that no longer exists is left out.
     *
     * @param \stdClass[] $things by key
     * @return array[] by key
     */
    abstract public function build(array $things): array;

    /**
     * Lists the things that exist now. Unless a kind says otherwise, each person has one.
     *
     * @return iterable
     */
    protected function existing(): iterable {
        return array_map(fn($userid) => (object) ['userid' => $userid, 'itemid' => 0], $this->people());
    }

    /**
     * Lists the things that exist, and those that were sent and may have gone since.
     *
     * @return iterable
     */
    public function all(): iterable {
        yield from $this->existing();
        $kind = substr(strrchr(static::class, '\\'), 1);
        $sql = 'SELECT userid, itemid FROM {local_recourse_sent} WHERE courseid = ? AND kind = ?';
        yield from self::rows($sql, [$this->course->id, $kind]);
    }

    /**
     * Returns a thing's key.
     *
     * @param \stdClass $thing
     * @return string
     */
    public static function key(\stdClass $thing): string {
        return "$thing->userid:$thing->itemid";
    }

    /**
     * Returns the ids of the course's people.
     *
     * @return int[]
     */
    protected function people(): array {
        global $DB;
        return $DB->get_fieldset_sql(self::PEOPLE, [$this->course->id, $this->course->id]);
    }

    /**
     * Runs a query whose first column need not be unique.
     *
     * @param string $sql
     * @param array $params
     * @return iterable
     */
    protected static function rows(string $sql, array $params): iterable {
        global $DB;
        $rows = $DB->get_recordset_sql($sql, $params);
        try {
            yield from $rows;
        } finally {
            $rows->close();
        }
    }

    /**
     * Reads a time or a limit, which Moodle stores as 0 when there is none.
     *
     * @param mixed $value
     * @return int|null
     */
    protected static function optional($value): ?int {
        return (int) $value ?: null;
    }

    /**
     * Reads a decimal from the database.
     *
     * @param mixed $value
     * @return float|null
     */
    protected static function decimal($value): ?float {
        return $value === null ? null : (float) $value;
    }

    /**
     * Shortens a text.
     *
     * @param string|null $text
     * @return string|null
     */
    protected static function shortened(?string $text): ?string {
        return $text === null ? null : \core_text::substr(trim($text), 0, self::MAX_TEXT);
    }

    /**
     * Returns a name as plain text, with the site's filters applied.
     *
     * @param string|null $name
     * @return string
     */
    protected function plain(?string $name): string {
        $html = format_string((string) $name, true, ['context' => \context_course::instance($this->course->id)]);
        return html_entity_decode($html, ENT_QUOTES | ENT_HTML5);
    }
}
