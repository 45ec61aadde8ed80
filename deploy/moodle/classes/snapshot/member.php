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

use local_recourse\outbox;

/**
 * A person's name, language, roles, groups and enrolment.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class member extends base {
    /**
     * Builds snapshots.
     *
     * @param \stdClass[] $things
     * @return array[]
     */
    public function build(array $things): array {
        global $DB;
        $context = \context_course::instance($this->course->id);
        $people = array_flip($this->people());
        $active = get_enrolled_users($context, '', 0, 'u.id', 'u.id', 0, 0, true);
        $enrolments = $DB->get_records_sql(
            'SELECT ue.userid, MIN(CASE WHEN ue.timestart > 0 THEN ue.timestart ELSE ue.timecreated END) AS joined,
                    MAX(CASE WHEN ue.status <> 0 THEN ue.timemodified
                             WHEN ue.timeend = 0 OR ue.timeend > ? THEN 0
                             WHEN ue.timeend > ue.timemodified THEN ue.timeend
                             ELSE ue.timemodified END) AS ended
               FROM {user_enrolments} ue
               JOIN {enrol} e ON e.id = ue.enrolid
              WHERE e.courseid = ?
           GROUP BY ue.userid',
            [time(), $this->course->id]
        );
        $groups = $this->groups();
        $built = [];
        foreach ($DB->get_records_list('user', 'id', array_column($things, 'userid')) as $user) {
            // A manager or an administrator teaches without being enrolled, for as long as they have the right.
            $visitor = !isset($people[$user->id]);
            $teaches = !$user->suspended && has_capability('local/recourse:teach', $context, $user, $visitor);
            if ($visitor && !$teaches) {
                continue;
            }
            $roles = array_unique(array_column(get_user_roles($context, $user->id), 'shortname'));
            sort($roles);
            $built["$user->id:0"] = [
                'name' => $user->deleted ? null : fullname($user),
                'roles' => $roles,
                'teaches' => $teaches,
                'learns' => has_capability('local/recourse:learn', $context, $user, false),
                'active' => $visitor || isset($active[$user->id]),
                'joined' => self::optional($enrolments[$user->id]->joined ?? 0),
                'left' => isset($active[$user->id]) ? null : self::optional($enrolments[$user->id]->ended ?? 0),
                'groups' => $groups[$user->id] ?? [],
                'owngroupsonly' => $this->sees_own_groups_only($user->id),
                'language' => $this->course->lang ?: $user->lang, // A course can force its language.
            ];
        }
        return $built;
    }

    /**
     * Keeps Recourse told of someone who has opened it, though they may not be enrolled.
     *
     * @param int $userid
     */
    public function follow(int $userid): void {
        global $DB;
        $thing = ['courseid' => $this->course->id, 'kind' => 'member', 'userid' => $userid, 'itemid' => 0];
        if (!$DB->record_exists('local_recourse_sent', $thing)) {
            // The launch counts as sent, so that Recourse hears even if their right ends before cron next runs.
            $DB->insert_record('local_recourse_sent', $thing + ['digest' => '-', 'version' => 0]);
            outbox::mark($this->course->id, $userid, ['member' => 0]);
        }
    }

    /**
     * Says whether Moodle keeps a person from seeing those outside their own groups.
     *
     * @param int $userid
     * @return bool
     */
    public function sees_own_groups_only(int $userid): bool {
        return groups_get_course_groupmode($this->course) == SEPARATEGROUPS
            && !has_capability('moodle/site:accessallgroups', \context_course::instance($this->course->id), $userid);
    }

    /**
     * Lists each person's groups.
     *
     * @param int|null $userid only this person's
     * @return array[] by user
     */
    public function groups(?int $userid = null): array {
        $sql = 'SELECT m.userid, g.id, g.name
                  FROM {groups} g
                  JOIN {groups_members} m ON m.groupid = g.id
                 WHERE g.courseid = ?' . ($userid ? ' AND m.userid = ?' : '') . '
              ORDER BY g.id';
        $groups = [];
        foreach (self::rows($sql, array_filter([$this->course->id, $userid])) as $row) {
            $groups[$row->userid][] = ['id' => (int) $row->id, 'name' => $this->plain($row->name)];
        }
        return $groups;
    }
}
