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
 * What has no teacher, such as a digest, is a notice.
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
     * @return array an HTTP status, a reply, and for a refusal its code
     */
    public static function deliver(\stdClass $claims): array {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/message/lib.php');
        // A notice needs no sender, and a test no course.
        $needed = ['jti', 'to', 'text', ...(isset($claims->from) ? ['from', 'course'] : [])];
        foreach (['jti', 'course', 'from', 'to', 'subject', 'text'] as $name) {
            $value = $claims->$name ?? '';
            if (!is_string($value) || (trim($value) === '' && in_array($name, $needed))) {
                return self::refuse(400, 'noteclaim', $name);
            }
        }
        $digest = sha1($claims->jti);
        if ($messageid = $DB->get_field('local_recourse_note', 'messageid', ['digest' => $digest])) {
            return [200, ['message' => (int) $messageid]];
        }
        $recipient = \core_user::get_user((int) $claims->to);
        $teacher = isset($claims->from) ? \core_user::get_user((int) $claims->from) : null;
        if ($refusal = self::check($claims, $teacher, $recipient)) {
            return self::refuse(403, $refusal);
        }

        $html = self::html($claims->subject ?? '', $claims->text);
        $transaction = $DB->start_delegated_transaction();
        $messageid = $teacher
            ? message_post_message($teacher, $recipient, $html, FORMAT_HTML)
            : self::notify($recipient, $claims);
        if ($messageid) {
            $DB->insert_record('local_recourse_note', ['digest' => $digest, 'messageid' => $messageid]);
        }
        $transaction->allow_commit();
        return $messageid ? [200, ['message' => (int) $messageid]] : self::refuse(403, 'noteblocked');
    }

    /**
     * Checks that Moodle allows a note, and becomes its teacher.
     *
     * @param \stdClass $claims
     * @param \stdClass|false|null $teacher false if unknown, and null for a notice
     * @param \stdClass|false $recipient
     * @return string|null the language string that says why not
     */
    private static function check(\stdClass $claims, $teacher, $recipient): ?string {
        global $CFG;
        if (isset($claims->course) && !courses::is_connected((int) $claims->course)) {
            return 'notconnected';
        }
        $context = isset($claims->course) ? \context_course::instance((int) $claims->course) : null;
        $isactive = fn($user) => $user && $user->id > 0 && !$user->deleted && !$user->suspended;
        $teaches = fn($user) => $isactive($user) && has_capability('local/recourse:teach', $context, $user);
        if ($teacher !== null && !$teaches($teacher)) {
            return 'noteteacher';
        }
        // A manager teaches without being enrolled, and gets digests.
        $belongs = fn($user) => !$context || is_enrolled($context, $user, '', true) || (!$teacher && $teaches($user));
        if (!$isactive($recipient) || !$belongs($recipient)) {
            return 'notestudent';
        }
        if ($teacher) {
            \core\session\manager::set_user($teacher);
        }
        $allowed = $CFG->messaging && (!$teacher || \core_message\api::can_send_message($recipient->id, $teacher->id));
        return $allowed ? null : 'noteblocked';
    }

    /**
     * Sends what has no teacher as a notification from the no-reply user, so that Moodle offers no reply.
     *
     * @param \stdClass $recipient
     * @param \stdClass $claims
     * @return int|false the notification's id
     */
    private static function notify(\stdClass $recipient, \stdClass $claims) {
        $notice = new \core\message\message();
        $notice->component = 'moodle';
        $notice->name = 'instantmessage';
        $notice->notification = 1;
        $notice->courseid = (int) ($claims->course ?? SITEID);
        $notice->userfrom = \core_user::get_noreply_user();
        $notice->userto = $recipient;
        $notice->subject = $claims->subject ?? get_string('pluginname', 'local_recourse');
        $notice->smallmessage = s($notice->subject);
        $notice->fullmessage = $claims->text;
        $notice->fullmessageformat = FORMAT_PLAIN;
        $notice->fullmessagehtml = self::html('', $claims->text);
        if (isset($claims->course)) {
            $notice->contexturl = (new \moodle_url('/local/recourse/launch.php', ['course' => $notice->courseid]))->out(false);
            $notice->contexturlname = get_string('pluginname', 'local_recourse');
        }
        return message_send($notice);
    }

    /**
     * Turns plain text into HTML that keeps its lines, and whose addresses are links.
     *
     * Recourse writes the same HTML to see whether a note is within Moodle's limit.
     *
     * @param string $subject
     * @param string $text
     * @return string
     */
    private static function html(string $subject, string $text): string {
        $escape = fn($part) => htmlspecialchars($part, ENT_QUOTES | ENT_SUBSTITUTE);
        $html = $subject === '' ? '' : "<b>{$escape($subject)}</b>\n\n";
        $parts = preg_split('~(https?://[^\s<>"]*[^\s<>".,;:!?)\'])~u', $text, -1, PREG_SPLIT_DELIM_CAPTURE);
        foreach (array_map($escape, $parts) as $index => $part) {
            $html .= $index % 2 ? "<a href=\"$part\">$part</a>" : $part;
        }
        return str_replace("\n", '<br>', $html);
    }

    /**
     * Words a refusal.
     *
     * @param int $status
     * @param string $identifier of a language string
     * @param string|null $detail
     * @return array
     */
    public static function refuse(int $status, string $identifier, ?string $detail = null): array {
        return [$status, ['error' => get_string($identifier, 'local_recourse', $detail)], $identifier];
    }
}
