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
 * A teacher's note to a student. It is an ordinary message between the two, so that a reply works.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class note {
    /**
     * Delivers a note, once however often it is asked for.
     *
     * @param \stdClass $claims
     * @return array an HTTP status and a reply
     */
    public static function deliver(\stdClass $claims): array {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/message/lib.php');
        foreach (['jti', 'course', 'from', 'to', 'text'] as $name) {
            if (!is_string($claims->$name ?? null) || trim($claims->$name) === '') {
                return self::refuse(400, 'noteclaim', $name);
            }
        }
        $digest = sha1($claims->jti);
        if ($messageid = $DB->get_field('local_recourse_note', 'messageid', ['digest' => $digest])) {
            return [200, ['message' => (int) $messageid]];
        }
        if (!courses::is_connected((int) $claims->course)) {
            return self::refuse(403, 'notconnected');
        }
        $context = \context_course::instance((int) $claims->course);
        $teacher = \core_user::get_user((int) $claims->from);
        $student = \core_user::get_user((int) $claims->to);
        if (!$teacher || $teacher->deleted || $teacher->suspended || !has_capability('local/recourse:teach', $context, $teacher)) {
            return self::refuse(403, 'noteteacher');
        }
        if (!$student || !is_enrolled($context, $student, '', true)) {
            return self::refuse(403, 'notestudent');
        }
        \core\session\manager::set_user($teacher);
        if (!$CFG->messaging || !\core_message\api::can_send_message($student->id, $teacher->id)) {
            return self::refuse(403, 'noteblocked');
        }

        $transaction = $DB->start_delegated_transaction();
        if (!$messageid = message_post_message($teacher, $student, self::html($claims->text), FORMAT_HTML)) {
            $transaction->allow_commit();
            return self::refuse(403, 'noteblocked');
        }
        $DB->insert_record('local_recourse_note', ['digest' => $digest, 'messageid' => $messageid]);
        $transaction->allow_commit();
        return [200, ['message' => (int) $messageid]];
    }

    /**
     * Turns plain text into HTML that keeps its lines, and whose addresses are links.
     *
     * @param string $text
     * @return string
     */
    private static function html(string $text): string {
        $parts = preg_split('~(https?://[^\s<>"]*[^\s<>".,;:!?)])~', $text, -1, PREG_SPLIT_DELIM_CAPTURE);
        $html = '';
        foreach ($parts as $index => $part) {
            $part = htmlspecialchars($part, ENT_QUOTES | ENT_SUBSTITUTE);
            $html .= $index % 2 ? "<a href=\"$part\">$part</a>" : nl2br($part);
        }
        return "<p>$html</p>";
    }

    /**
     * Words a refusal.
     *
     * @param int $status
     * @param string $identifier of a language string
     * @param string|null $detail
     * @return array
     */
    private static function refuse(int $status, string $identifier, ?string $detail = null): array {
        return [$status, ['error' => get_string($identifier, 'local_recourse', $detail)]];
    }
}
