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

use local_recourse\snapshot\base;

/**
 * Turns marks into snapshots and posts them. A mark is removed only once Recourse has acknowledged its snapshot.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class sender {
    /** The most things in one request. */
    private const BATCH = 200;

    /**
     * Constructor.
     *
     * @param connection $connection
     */
    public function __construct(
        /** @var connection Where snapshots go. */
        private connection $connection
    ) {
    }

    /**
     * Sends until the outbox is empty or the time is up.
     *
     * @param int $seconds
     * @throws unreachable_exception
     */
    public function drain(int $seconds): void {
        $deadline = time() + $seconds;
        while (time() < $deadline && $marks = outbox::next(self::BATCH)) {
            // Cron's process outlives changes of role, and would go on seeing the old ones.
            accesslib_clear_all_caches(true);
            $this->send_or_postpone($marks);
        }
    }

    /**
     * Sends marks that share a course and a kind.
     *
     * @param \stdClass[] $marks
     * @throws unreachable_exception
     */
    public function send(array $marks): void {
        $first = reset($marks);
        if (courses::is_connected($first->courseid)) {
            $class = __NAMESPACE__ . '\\snapshot\\' . $first->kind;
            $snapshots = new $class(get_course($first->courseid));
            if ($first->itemid === null) {
                outbox::mark_each($first->courseid, $first->kind, $snapshots->all(), $first->past);
            } else {
                $this->post_changed($snapshots, $marks);
            }
        }
        outbox::remove($marks);
    }

    /**
     * Sends marks, halving a batch that cannot be built or is too large. One that fails alone is set aside.
     *
     * @param \stdClass[] $marks
     * @throws unreachable_exception
     */
    private function send_or_postpone(array $marks): void {
        try {
            $this->send($marks);
        } catch (\Throwable $e) {
            if ($e instanceof unreachable_exception && !$e->toolarge) {
                throw $e;
            }
            abort_all_db_transactions();
            if (count($marks) > 1) {
                array_map([$this, 'send_or_postpone'], array_chunk($marks, (int) ceil(count($marks) / 2)));
            } else {
                $mark = reset($marks);
                mtrace("Could not send $mark->kind $mark->itemid in course $mark->courseid: " . $e->getMessage());
                outbox::postpone($mark);
            }
        }
    }

    /**
     * Posts the snapshots that differ from the last ones acknowledged.
     *
     * @param base $snapshots
     * @param \stdClass[] $marks
     * @throws unreachable_exception
     */
    private function post_changed(base $snapshots, array $marks): void {
        global $DB;
        $first = reset($marks);
        $things = array_combine(array_map([base::class, 'key'], $marks), $marks);
        // Taken before reading, so that a later version never holds an earlier state.
        $now = (int) (microtime(true) * 1000000);
        $built = $snapshots->build($things);
        $sent = $this->last_sent($things);

        $events = $records = $replaced = [];
        foreach ($things as $key => $thing) {
            $data = $built[$key] ?? null;
            $last = $sent[$key] ?? null;
            $digest = sha1(connection::json($data));
            if ($last ? $last->digest === $digest : $data === null) {
                continue;
            }
            $version = max($now, ($last->version ?? 0) + 1);
            $events[] = [
                'kind' => $thing->kind,
                'course' => (int) $thing->courseid,
                'user' => (int) $thing->userid ?: null,
                'id' => (int) $thing->itemid,
                'version' => $version,
                'data' => $data,
            ];
            $records[] = [
                'courseid' => $thing->courseid,
                'kind' => $thing->kind,
                'userid' => $thing->userid,
                'itemid' => $thing->itemid,
                'digest' => $digest,
                'version' => $version,
            ];
            $replaced[] = $last->id ?? 0;
        }
        if ($events) {
            $this->connection->post($events, $first->past);
            $DB->insert_records('local_recourse_sent', $records);
            $DB->delete_records_list('local_recourse_sent', 'id', $replaced);
        }
    }

    /**
     * Finds what was last acknowledged of these things.
     *
     * @param \stdClass[] $things that share a course and a kind
     * @return \stdClass[] by key
     */
    private function last_sent(array $things): array {
        global $DB;
        $first = reset($things);
        [$users, $userids] = $DB->get_in_or_equal(array_unique(array_column($things, 'userid')));
        [$items, $itemids] = $DB->get_in_or_equal(array_unique(array_column($things, 'itemid')));
        $where = "courseid = ? AND kind = ? AND userid $users AND itemid $items";
        $params = [$first->courseid, $first->kind, ...$userids, ...$itemids];
        $records = $DB->get_records_select('local_recourse_sent', $where, $params, 'version');
        return array_combine(array_map([base::class, 'key'], $records), $records);
    }
}
