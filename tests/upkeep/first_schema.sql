-- Rows as the first release stored them. Never adapt this file to a later schema: that is a migration's job.
INSERT INTO sources (id, name, kind) VALUES (900001, 'lms', 'moodle');
INSERT INTO source_secrets (digest, source_id) VALUES (sha256('an old secret'), 900001);
INSERT INTO api_tokens (name, digest) VALUES ('old', sha256('an old token'));
INSERT INTO curricula (id, source_id) VALUES (900001, 900001);
INSERT INTO courses (id, source_id, curriculum_id, key) VALUES (900001, 900001, 900001, '2');
INSERT INTO concepts (curriculum_id, key, name) VALUES (900001, 'pow', 'Powers');
INSERT INTO questions (course_id, key) SELECT 900001, n FROM generate_series(30, 35) n;
INSERT INTO question_concepts (course_id, question, concept) SELECT 900001, n, 'pow' FROM generate_series(30, 35) n;
INSERT INTO people (id, source_id, key, name) VALUES (900001, 900001, '1', 'Ada');
INSERT INTO aliases (source_id, alias, person_id) VALUES (900001, 'ada@example.edu', 900001);
INSERT INTO erasures (source_id, alias_digest) VALUES (900001, sha256('13'));
INSERT INTO enrolments (id, course_id, person_id) VALUES (900001, 900001, 900001);
INSERT INTO answers (enrolment_id, question, correct, occurred_at, attempt)
VALUES (900001, '30', false, '2026-03-01 09:00Z', 0), (900001, '31', false, '2026-03-01 09:01Z', 0);
INSERT INTO activity (enrolment_id, type, occurred_at) VALUES (900001, 'page', '2026-03-01 08:00Z');
INSERT INTO notes (enrolment_id, key, subject, text) VALUES (900001, 'form', 'Hello', 'Do come by.');
INSERT INTO jobs (kind, course_id, enrolment_id, backfill) VALUES ('trace', 900001, 900001, false);
INSERT INTO events (id, source_id, occurred_at, fingerprint, format, body)
VALUES (900001, 900001, '2026-03-01 09:02Z', gen_random_uuid(), 'xapi', '{
    "actor": {"mbox": "mailto:ada@example.edu"},
    "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
    "object": {"id": "https://moodle.example.edu/question/question.php?cmid=1&id=32"},
    "result": {"success": false},
    "timestamp": "2026-03-01T09:02:00Z",
    "context": {"contextActivities": {"parent": [{"id": "https://moodle.example.edu/course/view.php?id=2"}]}}
}');
INSERT INTO pending_events (backfill, event_id) VALUES (false, 900001);
