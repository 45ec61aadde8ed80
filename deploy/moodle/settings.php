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

/**
 * The administrator's settings. The next run of cron acts on them.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

if ($hassiteconfig) {
    $settings = new admin_settingpage('local_recourse', new lang_string('pluginname', 'local_recourse'));
    $ADMIN->add('localplugins', $settings);
    $ADMIN->add('localplugins', new admin_externalpage(
        'local_recourse_status',
        new lang_string('status', 'local_recourse'),
        new moodle_url('/local/recourse/status.php')
    ));

    if ($ADMIN->fulltree) {
        $settings->add(new \local_recourse\connection_setting(
            'local_recourse/connection',
            new lang_string('connection', 'local_recourse'),
            new lang_string('connection_desc', 'local_recourse'),
            ''
        ));
        $settings->add(new admin_setting_configmultiselect(
            'local_recourse/categories',
            new lang_string('categories', 'local_recourse'),
            new lang_string('categories_desc', 'local_recourse'),
            [],
            fn() => core_course_category::make_categories_list()
        ));
        $settings->add(new admin_setting_configtextarea(
            'local_recourse/courses',
            new lang_string('courses', 'local_recourse'),
            new lang_string('courses_desc', 'local_recourse'),
            ''
        ));
    }
}
