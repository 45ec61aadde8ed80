<?php
// Acts in a test site as its teachers and students would, through Moodle's own functions.
// Usage: php moodle.php MOODLE_FOLDER ACTION, with the action's arguments as JSON on standard input.

use mod_quiz\quiz_attempt;
use mod_quiz\quiz_settings;

define('CLI_SCRIPT', true);
require("$argv[1]/config.php");
foreach (['lib/testing/generator/lib', 'mod/quiz/locallib', 'mod/assign/locallib', 'question/format',
        'question/format/xml/format', 'course/lib', 'group/lib', 'lib/gradelib', 'lib/completionlib', 'user/lib'] as $library) {
    require_once("$CFG->dirroot/$library.php");
}

class actions {
    private testing_data_generator $generator;

    public function __construct() {
        $this->generator = new testing_data_generator();
        \core\session\manager::set_user(get_admin());
    }

    public function configure(array $settings) {
        foreach ($settings as $name => $value) {
            set_config($name, $value, 'local_recourse');
        }
    }

    public function query(string $sql) {
        global $DB;
        return iterator_to_array($DB->get_recordset_sql($sql), false);
    }

    public function category() {
        return (int) $this->generator->create_category()->id;
    }

    public function course(string $shortname, string $bank, array $people, string $password, array $settings) {
        global $DB;
        $course = $this->generator->create_course(['shortname' => $shortname, 'numsections' => 1] + $settings);
        $users = [];
        foreach ($people as $name => $role) {
            $username = strtolower("$name-$shortname");
            $user = $this->generator->create_user(['username' => $username, 'email' => "$username@example.invalid",
                'firstname' => $name, 'lastname' => 'Example'] + array_filter(['password' => $password]));
            $this->generator->enrol_user($user->id, $course->id, $role, 'manual', $course->startdate);
            $users[$name] = (int) $user->id;
        }
        $context = context_course::instance($course->id);
        $import = new qformat_xml();
        $import->setCategory(question_make_default_categories([$context]));
        $import->setContexts([$context]);
        $import->setCourse($course);
        $import->setFilename($bank);
        $import->setMatchgrades('nearest');
        $import->setCatfromfile(true);
        $import->setStoponerror(true);
        $import->importprocess() || throw new coding_exception(ob_get_contents());
        $entries = $DB->get_records_sql_menu('SELECT q.name, e.id FROM {question} q
            JOIN {question_versions} v ON v.questionid = q.id JOIN {question_bank_entries} e ON e.id = v.questionbankentryid
            JOIN {question_categories} c ON c.id = e.questioncategoryid WHERE c.contextid = ? AND q.parent = 0', [$context->id]);
        $categories = $DB->get_records_menu('question_categories', ['contextid' => $context->id], '', 'name, id');
        return ['id' => (int) $course->id, 'users' => $users, 'entries' => array_map('intval', $entries),
            'categories' => array_map('intval', $categories)];
    }

    public function module(int $course, string $type, array $settings) {
        return (int) $this->generator->create_module($type, ['course' => $course] + $settings)->cmid;
    }

    public function quiz(int $course, array $entries, array $draws, array $settings) {
        $quiz = $this->generator->create_module('quiz', ['course' => $course] + $settings + ['grade' => 10]);
        foreach ($entries as $entry) {
            quiz_add_quiz_question($this->latest($entry), $quiz, 1);
        }
        foreach ($draws as $category) {
            $filter = ['category' => ['jointype' => 1, 'values' => [$category], 'filteroptions' => ['includesubcategories' => false]]];
            quiz_settings::create($quiz->id)->get_structure()->add_random_questions(1, 1, ['filter' => $filter]);
        }
        quiz_settings::create($quiz->id)->get_grade_calculator()->recompute_quiz_sumgrades();
        return (int) $quiz->cmid;
    }

    /** Each of the tries is "right", "wrong" or "blank": one for every question, or one for each by its name. */
    public function attempt(int $quiz, int $user, array $tries, string $ending, int $time) {
        \core\session\manager::set_user(core_user::get_user($user));
        $settings = quiz_settings::create_for_cmid($quiz, $user);
        $number = count(quiz_get_user_attempts($settings->get_quizid(), $user, 'all')) + 1;
        $id = quiz_prepare_and_start_new_attempt($settings, $number, null)->id;
        foreach ($tries as $try) {
            foreach (['tryagain', 'submit'] as $button) {
                $attempt = quiz_attempt::create($id);
                $posted = [];
                foreach ($attempt->get_slots() as $slot) {
                    $qa = $attempt->get_question_attempt($slot);
                    $posted += $this->fields($qa, is_array($try) ? $try[$qa->get_question()->name] : $try, $button);
                }
                $attempt->process_submitted_actions($time += 5, false, $posted + ['slots' => implode(',', $attempt->get_slots())]);
                $attempt->fire_attempt_updated_event();
            }
        }
        match ($ending) {
            'hand in' => quiz_attempt::create($id)->process_finish($time + 5, false),
            'abandon' => quiz_attempt::create($id)->process_abandon($time + 5, false),
            'leave open' => null,
        };
        return (int) $id;
    }

    public function mark_by_hand(int $attempt, int $entry, float $mark) {
        $attempt = quiz_attempt::create($attempt);
        foreach ($attempt->get_slots() as $slot) {
            $qa = $attempt->get_question_attempt($slot);
            if ($qa->get_question()->questionbankentryid == $entry) {
                $fields = [':sequencecheck' => $qa->get_sequence_check_count(), '-comment' => 'Seen.', '-commentformat' => 1,
                    '-comment:itemid' => file_get_unused_draft_itemid(), '-mark' => $mark, '-maxmark' => $qa->get_max_mark()];
                $attempt->process_submitted_actions(time(), false, ['slots' => $slot] + $this->prefixed($qa, $fields));
                \mod_quiz\event\question_manually_graded::create(['objectid' => $qa->get_question_id(),
                    'courseid' => $attempt->get_courseid(), 'context' => context_module::instance($attempt->get_cmid()),
                    'other' => ['quizid' => $attempt->get_quizid(), 'attemptid' => $attempt->get_attemptid(), 'slot' => $slot],
                ])->trigger();
            }
        }
    }

    /** Saves a new version of a true/false question, with another name and the opposite answer. */
    public function reverse_truefalse(int $entry, string $name) {
        $question = question_bank::load_question_data($this->latest($entry));
        $text = fn($text) => ['text' => $text, 'format' => FORMAT_HTML];
        $form = (object) ['category' => "$question->category,$question->contextid", 'name' => $name, 'correctanswer' => 0,
            'questiontext' => $text('1/3 &gt; 1/2'), 'feedbacktrue' => $text(''), 'feedbackfalse' => $text(''),
            'generalfeedback' => $text(''), 'defaultmark' => 1, 'penalty' => 1, 'status' => 'ready'];
        return (int) question_bank::get_qtype('truefalse')->save_question(clone $question, $form)->id;
    }

    public function regrade(int $quiz) {
        global $CFG, $DB;
        require_once("$CFG->dirroot/mod/quiz/report/reportlib.php");
        require_once("$CFG->dirroot/mod/quiz/report/overview/report.php");
        $settings = quiz_settings::create_for_cmid($quiz);
        $report = new quiz_overview_report();
        $report->init('overview', 'quiz_overview_settings_form', $settings->get_quiz(), $settings->get_cm(), $settings->get_course());
        foreach ($DB->get_records('quiz_attempts', ['quiz' => $settings->get_quizid()]) as $attempt) {
            $report->regrade_attempt($attempt);
        }
        $settings->get_grade_calculator()->recompute_all_attempt_sumgrades();
        $settings->get_grade_calculator()->recompute_all_final_grades();
        quiz_update_grades($settings->get_quiz());
    }

    /** The quiz statistics report over first attempts, by question name. Both indices are percentages. */
    public function statistics(int $quiz) {
        global $CFG;
        require_once("$CFG->dirroot/mod/quiz/report/statistics/report.php");
        $quiz = quiz_settings::create_for_cmid($quiz)->get_quiz();
        $report = new quiz_statistics_report();
        $questions = $report->load_and_initialise_questions_for_calculations($quiz);
        [, $all] = $report->get_all_stats_and_analysis($quiz, QUIZ_ATTEMPTFIRST, question_attempt::FIRST_TRY,
            new \core\dml\sql_join(), $questions, null, true, false);
        $found = [];
        foreach ($questions as $slot => $question) {
            $own = $all->for_slot($slot);
            $found[$question->name] = ['attempts' => $own->s, 'facility' => 100 * $own->facility,
                'discrimination' => $own->discriminationindex];
        }
        return $found;
    }

    public function delete_attempt(int $attempt) {
        $attempt = quiz_attempt::create($attempt);
        quiz_delete_attempt($attempt->get_attempt(), $attempt->get_quiz());
    }

    public function override(int $quiz, int $user, array $settings) {
        global $DB;
        $quiz = quiz_settings::create_for_cmid($quiz);
        $id = $DB->insert_record('quiz_overrides', ['quiz' => $quiz->get_quizid(), 'userid' => $user] + $settings);
        \mod_quiz\event\user_override_created::create(['objectid' => $id, 'relateduserid' => $user,
            'context' => $quiz->get_context(), 'other' => ['quizid' => $quiz->get_quizid()]])->trigger();
    }

    /** Types a grade into the gradebook, for a module or else for the course. */
    public function grade(int $course, ?int $module, int $user, float $grade) {
        $cm = $module ? get_fast_modinfo($course)->get_cm($module) : null;
        $item = $cm ? grade_item::fetch(['itemmodule' => $cm->modname, 'iteminstance' => $cm->instance, 'courseid' => $course])
            : grade_item::fetch_course_item($course);
        $item->update_final_grade($user, $grade, 'gradebook');
    }

    public function set_pass_mark(int $course, float $mark) {
        $item = grade_item::fetch_course_item($course);
        $item->gradepass = $mark;
        $item->update();
    }

    public function hand_in(int $assignment, int $user) {
        \core\session\manager::set_user(core_user::get_user($user));
        [$course, $cm] = get_course_and_cm_from_cmid($assignment);
        $notices = [];
        (new assign($cm->context, $cm, $course))->save_submission((object) ['userid' => $user,
            'onlinetext_editor' => ['text' => 'My work', 'format' => FORMAT_HTML, 'itemid' => 0]], $notices);
    }

    public function group(int $course, string $name, array $users) {
        $group = groups_create_group((object) ['courseid' => $course, 'name' => $name]);
        array_map(fn($user) => groups_add_member($group, $user), $users);
    }

    public function enrol(int $course, int $user) {
        $this->generator->enrol_user($user, $course, 'student');
    }

    public function unenrol(int $course, int $user) {
        global $DB;
        enrol_get_plugin('manual')->unenrol_user($DB->get_record('enrol', ['courseid' => $course, 'enrol' => 'manual']), $user);
    }

    /** Takes all of a person's roles, and gives them one in the course or else in the whole site. */
    public function set_role(int $user, string $role, ?int $course = null) {
        global $DB;
        role_unassign_all(['userid' => $user]);
        $context = $course ? context_course::instance($course) : context_system::instance();
        role_assign($DB->get_field('role', 'id', ['shortname' => $role]), $user, $context);
    }

    public function prohibit(int $course, string $role, string $capability) {
        global $DB;
        $roleid = $DB->get_field('role', 'id', ['shortname' => $role]);
        role_change_permission($roleid, context_course::instance($course), $capability, CAP_PROHIBIT);
    }

    public function update_user(int $user, array $settings) {
        user_update_user((object) (['id' => $user] + $settings), false);
    }

    public function update_course(int $course, array $settings) {
        update_course((object) (['id' => $course] + $settings));
    }

    public function delete_course(int $course) {
        delete_course($course, false);
    }

    /** Exports and then deletes a person's data, as Moodle's privacy tool does. Returns how many courses had some. */
    public function forget(int $user) {
        $contexts = \local_recourse\privacy\provider::get_contexts_for_userid($user)->get_contextids();
        $approved = new \core_privacy\local\request\approved_contextlist(core_user::get_user($user), 'local_recourse', $contexts);
        (new \core_privacy\manager())->component_is_compliant('local_recourse') || throw new coding_exception('Not compliant');
        \local_recourse\privacy\provider::get_metadata(new \core_privacy\local\metadata\collection('local_recourse'));
        \local_recourse\privacy\provider::export_user_data($approved);
        \local_recourse\privacy\provider::delete_data_for_user($approved);
        return count($contexts);
    }

    private function latest(int $entry): int {
        global $DB;
        return $DB->get_field('question_versions', 'MAX(questionid)', ['questionbankentryid' => $entry]);
    }

    private function fields(question_attempt $qa, string $try, string $button): array {
        $expected = $qa->get_behaviour()->get_expected_data();
        $fields = isset($expected[$button]) ? ["-$button" => 1] : [];
        if ($try === 'blank' || $qa->get_state()->is_finished() || $button === 'tryagain' && !$fields) {
            return [];
        }
        if ($button === 'submit') {
            $fields += $this->response($qa->get_question(), $try === 'right') + (isset($expected['certainty']) ? ['-certainty' => 3] : []);
        }
        return $this->prefixed($qa, $fields + [':sequencecheck' => $qa->get_sequence_check_count()]);
    }

    private function prefixed(question_attempt $qa, array $fields): array {
        return array_combine(array_map(fn($name) => $qa->get_field_prefix() . $name, array_keys($fields)), $fields);
    }

    private function response(question_definition $question, bool $right): array {
        $best = $question->get_correct_response() ?? [];
        return match (true) {
            $question instanceof qtype_essay_question => ['answer' => 'Both are half.', 'answerformat' => FORMAT_PLAIN],
            $right && $question->name === 'numerical' => ['answer' => '0.5 m'],
            $right || !$best => $best,
            $question instanceof qtype_multichoice_multi_question => array_slice($best, 1),
            $question instanceof qtype_multichoice_single_question,
            $question instanceof qtype_truefalse_question => ['answer' => (int) !$best['answer']],
            $question instanceof qtype_ddmarker_question => array_map(fn() => '1,1', $best),
            $question instanceof question_graded_automatically_with_countback && !isset($best['sub1_answer'])
                => array_combine(array_keys($best), array_reverse($best)),
            default => [array_key_first($best) => '-999'] + $best,
        };
    }
}

ob_start(); // Moodle's functions print their progress.
$result = (new actions())->{$argv[2]}(...json_decode(stream_get_contents(STDIN), true));
ob_end_clean();
echo json_encode($result);
