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

use Firebase\JWT\JWT;
use Firebase\JWT\Key;

/**
 * The address and secret that the administrator pasted, and the calls and signatures that follow from them.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class connection {
    /** What the administrator pastes: Recourse's address, the source's name and its secret. */
    private const PATTERN = '~^(https?://[^\s?#]+)/ingest/([^\s/?#]+)/?\?secret=(\w+)$~D';

    /** How long a signed token lasts, and how far the two clocks may differ. */
    private const TOKEN_SECONDS = 120;

    /** @var int How long a request may take, in seconds. */
    public int $timeout = 60;

    /**
     * Constructor.
     *
     * @param string $root
     * @param string $source
     * @param string $secret
     */
    private function __construct(
        /** @var string Recourse's address. */
        private string $root,
        /** @var string This site's name in Recourse. */
        private string $source,
        /** @var string The source's secret. */
        private string $secret
    ) {
    }

    /**
     * Reads a pasted value.
     *
     * @param string $value
     * @return self|null null if it is not a source's address with its secret
     */
    public static function parse(string $value): ?self {
        return preg_match(self::PATTERN, trim($value), $parts) ? new self($parts[1], $parts[2], $parts[3]) : null;
    }

    /**
     * Returns the site's connection, if it has one.
     *
     * @return self|null
     */
    public static function get(): ?self {
        return self::parse((string) get_config('local_recourse', 'connection'));
    }

    /**
     * Encodes a value. Broken text in one answer must not cost its batch.
     *
     * @param mixed $value
     * @return string
     */
    public static function json($value): string {
        return json_encode($value, JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE | JSON_THROW_ON_ERROR);
    }

    /**
     * Returns the address that takes snapshots.
     *
     * @return string
     */
    public function intake_url(): string {
        return "$this->root/ingest/$this->source/moodle";
    }

    /**
     * Returns the address that takes launches from the course's menu.
     *
     * @return string
     */
    public function launch_url(): string {
        return "$this->root/moodle/$this->source/launch";
    }

    /**
     * Posts snapshots. With none, it tests the connection.
     *
     * @param array $events
     * @param bool $past whether they are no news
     * @throws unreachable_exception unless Recourse has stored them all
     */
    public function post(array $events, bool $past = false): void {
        global $CFG;
        require_once($CFG->libdir . '/filelib.php');
        $site = ['url' => $CFG->wwwroot, 'moodle' => $CFG->release, 'plugin' => (int) get_config('local_recourse', 'version')];
        // The blocked hosts and ports guard against addresses that users give. This one is the administrator's own,
        // often on a private network, and no redirect from it is followed.
        $curl = new \curl(['ignoresecurity' => true]);
        $curl->setHeader(['Content-Type: application/json', "Authorization: Bearer $this->secret", 'Expect:']);
        $text = $curl->post($this->intake_url(), self::json(compact('site', 'past', 'events')), [
            'CURLOPT_FOLLOWLOCATION' => 0,
            'CURLOPT_SSL_VERIFYPEER' => true,
            'CURLOPT_SSL_VERIFYHOST' => 2,
            'CURLOPT_CONNECTTIMEOUT' => 5,
            'CURLOPT_TIMEOUT' => $this->timeout,
        ]);
        if ($curl->get_errno()) {
            throw new unreachable_exception($curl->error);
        }
        $reply = json_decode($text);
        $status = $curl->get_info()['http_code'];
        if ($status != 200 || ($reply->received ?? null) !== count($events)) {
            $cause = is_string($reply->error ?? null) ? $reply->error : '';
            throw new unreachable_exception(trim("HTTP $status $cause"), $status == 413);
        }
    }

    /**
     * Signs claims for Recourse.
     *
     * @param string $audience what the token is for
     * @param array $claims
     * @return string
     */
    public function sign(string $audience, array $claims): string {
        global $CFG;
        $claims += ['iss' => $CFG->wwwroot, 'aud' => $audience, 'iat' => time(), 'exp' => time() + self::TOKEN_SECONDS];
        return JWT::encode($claims + ['jti' => bin2hex(random_bytes(16))], $this->key(), 'HS256');
    }

    /**
     * Reads a token that Recourse signed.
     *
     * @param string $audience what the token must be for
     * @param string $token
     * @return \stdClass|null its claims, or null if it is not genuine and current
     */
    public function verify(string $audience, string $token): ?\stdClass {
        JWT::$leeway = self::TOKEN_SECONDS;
        try {
            $claims = JWT::decode($token, new Key($this->key(), 'HS256'));
        } catch (\Throwable $e) {
            return null;
        }
        return isset($claims->exp) && ($claims->aud ?? null) === $audience ? $claims : null;
    }

    /**
     * Derives the key that both sides sign with.
     *
     * @return string
     */
    private function key(): string {
        return hash_hmac('sha256', 'local_recourse signing key', $this->secret);
    }
}
